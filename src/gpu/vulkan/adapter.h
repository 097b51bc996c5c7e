#pragma once

#include <string>
#include <vector>

#include "gpu/driver.h"
#include "gpu/vulkan/api.h"

namespace kaon::gpu::vulkan {

// What a physical device offers.
struct Adapter {
  Adapter(const Api& functions, VkPhysicalDevice physical_device, std::string id);

  // A device with the features that the traits name, which is never destroyed. Adds its queues to `queues`.
  VulkanDevice create_device(std::vector<VkQueue>& queues) const;

  const Api& api;
  VkPhysicalDevice handle;
  DeviceInfo info;
  Traits traits{};
  bool keeps_special_values = false;  // NaN, infinities and the sign of zero, on request
  std::string lacks;                  // what makes it unusable, if anything
};

}  // namespace kaon::gpu::vulkan
