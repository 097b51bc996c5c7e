#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "session/model.h"
#include "session/runner.h"

namespace kaon {

class Session::Impl {
 public:
  explicit Impl(Model loaded) : model(std::move(loaded)) {}

  // On a runner that no other thread is using.
  void run(std::span<const Input> inputs, OutputAllocator& outputs) const;

  const Model model;

 private:
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Runner>> idle_;
};

}  // namespace kaon
