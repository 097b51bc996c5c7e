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
  const Kernel* copier = nullptr;
  std::vector<std::unique_ptr<Memory>> weights{};
  // What goes before the message of each step that may report a bad index.
  std::vector<std::string> origins{};
};

// Gathers the kernels and the weights of a program, while its routines are made.
class Loader {
 public:
  Loader(const Settings& given, Resident& resident, Placement& placement);

  // It is compiled by `finish`.
  const Kernel& kernel(const KernelText& text);
  WeightStore& weights() { return weights_; }
  // The number by which a kernel reports this step.
  std::uint64_t number_step(const graph::Origin& origin);
  // Counts a node. `reason` is empty unless it is left to the CPU.
  void place(std::string_view name, std::string_view reason);
  void finish();

  const Settings& settings;
  Placement& placement;

 private:
  const Kernel& load_copier();
  [[noreturn]] void refuse_fallback() const;
  // Returns the compiler's remarks, unless the kernel needed no compiling.
  std::optional<std::string> load(Kernel& kernel) const;

  Resident& resident_;
  Channel channel_;
  WeightStore weights_;
  std::set<Kernel*> kernels_;
  bool last_was_on_cpu_ = false;
};

}  // namespace kaon::gpu
