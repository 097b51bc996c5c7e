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
  std::unique_ptr<Runner> borrow() const;

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Runner>> idle_;  // the longest idle first
  mutable std::size_t unneeded_ = 0;  // how many of them no call has taken since the last review
  mutable std::size_t calls_ = 0;
};

}  // namespace kaon
