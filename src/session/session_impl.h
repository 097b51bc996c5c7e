#pragma once

#include "base/idle_pool.h"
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
  mutable IdlePool<Runner> runners_;
};

}  // namespace kaon
