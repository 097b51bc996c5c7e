#pragma once

#include <set>
#include <string>
#include <vector>

#include "gpu/settings.h"
#include "gpu/weight_store.h"

namespace kaon::gpu {

// What a program holds on its device.
struct Resident {
  std::shared_ptr<Device> device;
  std::vector<std::unique_ptr<Memory>> weights{};
};

// Gathers the kernels and the weights of a program, while its routines are made.
class Loader {
 public:
  Loader(const Settings& given, Resident& resident, Placement& placement);

  // It is compiled by `finish`.
  const Kernel& kernel(const KernelText& text);
  WeightStore& weights() { return weights_; }
  // The number by which a kernel reports this step.
  std::uint64_t number_step(const graph::Origin& origin) const;
  // Counts a node. `reason` is empty unless it is left to the CPU.
  void place(std::string_view name, std::string_view reason);
  void finish();

  const Settings& settings;
  Placement& placement;

 private:
  [[noreturn]] void refuse_fallback() const;

  Channel channel_;
  WeightStore weights_;
  std::set<Kernel*> kernels_;
  bool last_was_on_cpu_ = false;
};

}  // namespace kaon::gpu
