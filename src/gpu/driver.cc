#include "gpu/driver.h"

#include <algorithm>

namespace kaon::gpu {

Kernel& Device::kernel(const KernelText& text) {
  std::unique_ptr<Kernel> made(
      new Kernel{text.name, translate(text), text.threads, text.argument_count, text.uses_matrix_units});
  const std::string_view source = made->source;
  const std::lock_guard lock(kernels_mutex_);
  return *kernels_.try_emplace(source, std::move(made)).first->second;
}

bool Device::remember(const std::string& question, const std::function<bool()>& find_out) {
  const std::lock_guard lock(answers_mutex_);
  if (const auto known = answers_.find(question); known != answers_.end()) return known->second;
  return answers_[question] = find_out();
}

std::uint64_t Device::number_of(const std::string& origin) {
  const std::lock_guard lock(origins_mutex_);
  return origins_.try_emplace(origin, origins_.size() + 1).first->second;
}

std::string Device::origin_of(std::uint64_t number) {
  const std::lock_guard lock(origins_mutex_);
  const auto found =
      std::ranges::find_if(origins_, [&](const auto& entry) { return entry.second == number; });
  return found == origins_.end() ? "" : found->first;
}

}  // namespace kaon::gpu
