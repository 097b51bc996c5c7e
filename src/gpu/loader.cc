#include "gpu/loader.h"

#include <algorithm>
#include <atomic>

#include "base/fail.h"

namespace kaon::gpu {

Loader::Loader(const Settings& given, Resident& resident, Placement& placement)
    : settings(given),
      placement(placement),
      resident_(resident),
      channel_(*given.device, load_copier(), resident.origins),
      weights_(*given.device, channel_, resident.weights) {}

const Kernel& Loader::load_copier() {
  Kernel& copier = settings.device->kernel(copy_kernel());
  load(copier);
  return *(resident_.copier = &copier);
}

const Kernel& Loader::kernel(const KernelText& text) {
  return **kernels_.insert(&settings.device->kernel(text)).first;
}

std::uint64_t Loader::number_step(const graph::Origin& origin) {
  resident_.origins.push_back(origin ? *origin + ": " : "");
  return resident_.origins.size();
}

void Loader::place(std::string_view name, std::string_view reason) {
  const bool on_cpu = !reason.empty();
  if (placement.nodes++ == 0 || on_cpu != last_was_on_cpu_) ++placement.splits;
  last_was_on_cpu_ = on_cpu;
  std::vector<Placement::Operations>& list = on_cpu ? placement.on_cpu : placement.on_gpu;
  auto known = std::ranges::find_if(
      list, [&](const Placement::Operations& other) { return other.name == name && other.reason == reason; });
  if (known == list.end()) known = list.insert(known, {std::string(name), 0, std::string(reason)});
  ++known->count;
}

std::optional<std::string> Loader::load(Kernel& kernel) const {
  Device& device = *settings.device;
  const std::lock_guard lock(kernel.loading);
  if (kernel.loaded) return std::nullopt;
  const std::string key = device.compiler() + kernel.source;
  std::optional<std::string> remarks, binary = settings.cache.find(key);
  if (!binary) {
    binary = device.compile(kernel.source, remarks.emplace());
    settings.cache.store(key, *binary);
  }
  kernel.loaded = device.load(kernel, *binary);
  return remarks;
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
        remarks[i] = load(*kernels[i]);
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
  for (auto* list : {&placement.on_gpu, &placement.on_cpu}) {
    std::ranges::stable_sort(*list, std::greater(), &Placement::Operations::count);
  }
}

}  // namespace kaon::gpu
