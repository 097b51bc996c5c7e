#include "gpu/loader.h"

#include <atomic>

#include "base/fail.h"
#include "gpu/placement.h"

namespace kaon::gpu {

Loader::Loader(const Settings& given, Resident& resident, Placement& placement)
    : settings(given),
      placement(placement),
      channel_(*given.device, given.cache),
      weights_(*given.device, channel_, resident.weights) {}

const Kernel& Loader::kernel(const KernelText& text) {
  return **kernels_.insert(&settings.device->kernel(text)).first;
}

std::uint64_t Loader::number_step(const graph::Origin& origin) const {
  return settings.device->number_of(origin ? *origin + ": " : "");
}

void Loader::place(std::string_view name, std::string_view reason) {
  const bool on_cpu = !reason.empty();
  if (placement.nodes == 0 || on_cpu != last_was_on_cpu_) ++placement.splits;
  last_was_on_cpu_ = on_cpu;
  add_operations(placement, {std::string(name), 1, std::string(reason)});
}

void Loader::refuse_fallback() const {
  std::string list;
  for (const auto& [name, count, reason] : placement.on_cpu) {
    list += text(list.empty() ? "" : "; ", count, " x ", name, ", since ", reason);
  }
  unsupported("falling back to the CPU is turned off, and ", placement.device.id, " cannot run ", list);
}

void Loader::finish() {
  if (!settings.cpu_fallback && !placement.on_cpu.empty()) refuse_fallback();
  const std::vector<Kernel*> kernels(kernels_.begin(), kernels_.end());
  std::vector<std::optional<std::string>> remarks(kernels.size());
  std::vector<std::exception_ptr> failures(kernels.size());
  std::atomic<std::size_t> next = 0;
  const auto take_kernels = [&](int /*thread*/) {
    for (std::size_t i = next++; i < kernels.size(); i = next++) {
      try {
        remarks[i] = settings.cache.load(*settings.device, *kernels[i]);
      } catch (...) {
        failures[i] = std::current_exception();
        next = kernels.size();
      }
    }
  };
  settings.threads.count > 1 ? settings.threads.parallel_for(settings.threads.count, take_kernels)
                             : take_kernels(0);

  std::size_t compiled = 0;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (failures[i]) std::rethrow_exception(failures[i]);
    compiled += remarks[i] ? 1 : 0;
    if (remarks[i] && !remarks[i]->empty()) {
      settings.log(LogLevel::Info,
                   text("the compiler remarks on kernel '", kernels[i]->name, "': ", *remarks[i]));
    }
  }
  settings.log(LogLevel::Info,
               text("GPU kernels: ", kernels.size(), ", of which ", compiled, " had to be compiled"));
  channel_.wait();
  placement.weight_bytes = channel_.traffic().to_device;
}

}  // namespace kaon::gpu
