#pragma once

#include <atomic>
#include <vector>

#include "gpu/driver.h"
#include "gpu/vulkan/adapter.h"

namespace kaon::gpu::vulkan {

// What a kernel is given. It finds its arguments in memory, since push constants may be too few.
struct PushConstants {
  Address arguments;
  std::uint64_t groups;
};

class LogicalDevice final : public Device {
 public:
  LogicalDevice(const Adapter& adapter, const VulkanDevice& opened, std::vector<VkQueue> queues);
  ~LogicalDevice() override;

  std::unique_ptr<Memory> allocate(std::size_t bytes, Place place) override;
  std::unique_ptr<Memory> allocate(std::size_t bytes, VkMemoryPropertyFlags required,
                                   VkMemoryPropertyFlags preferred) const;
  std::unique_ptr<Stream> open_stream(std::optional<void*> given) override;

  std::string translate(const KernelText& kernel) const override;
  std::string compiler() const override;
  std::string compile(const std::string& source, std::string& remarks) const override;
  std::shared_ptr<void> load(const Kernel& kernel, const std::string& binary) override;

  const Api api;
  VkDevice handle;
  std::uint32_t queue_family;
  std::uint32_t timestamp_bits;  // 0 if its queues have no clock
  double timestamp_seconds;
  VkPipelineLayout layout = nullptr;

 private:
  VkPhysicalDeviceMemoryProperties memory_{};
  bool keeps_special_values_;
  std::vector<VkQueue> queues_;
  std::atomic<std::size_t> streams_opened_{0};
};

std::unique_ptr<Stream> make_stream(const LogicalDevice& device, VkQueue queue);

}  // namespace kaon::gpu::vulkan
