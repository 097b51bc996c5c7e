#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>
#include <cstdint>

#include <vector>

namespace kaon::gpu::vulkan {

// clang-format off
#define KAON_VULKAN_FUNCTIONS(X)                     \
  X(EnumeratePhysicalDevices)                        \
  X(EnumerateDeviceExtensionProperties)              \
  X(GetPhysicalDeviceProperties)                     \
  X(GetPhysicalDeviceProperties2)                    \
  X(GetPhysicalDeviceFeatures2)                      \
  X(GetPhysicalDeviceMemoryProperties)               \
  X(GetPhysicalDeviceQueueFamilyProperties)          \
  X(GetPhysicalDeviceCooperativeMatrixPropertiesKHR) \
  X(CreateDevice)                                    \
  X(GetDeviceQueue)                                  \
  X(CreateBuffer)                                    \
  X(DestroyBuffer)                                   \
  X(GetBufferMemoryRequirements)                     \
  X(AllocateMemory)                                  \
  X(FreeMemory)                                      \
  X(BindBufferMemory)                                \
  X(MapMemory)                                       \
  X(GetBufferDeviceAddress)                          \
  X(CreateShaderModule)                              \
  X(DestroyShaderModule)                             \
  X(CreatePipelineLayout)                            \
  X(DestroyPipelineLayout)                           \
  X(CreateComputePipelines)                          \
  X(DestroyPipeline)                                 \
  X(CreateCommandPool)                               \
  X(DestroyCommandPool)                              \
  X(AllocateCommandBuffers)                          \
  X(BeginCommandBuffer)                              \
  X(EndCommandBuffer)                                \
  X(CmdBindPipeline)                                 \
  X(CmdPushConstants)                                \
  X(CmdDispatch)                                     \
  X(CmdPipelineBarrier)                              \
  X(CreateSemaphore)                                 \
  X(DestroySemaphore)                                \
  X(WaitSemaphores)                                  \
  X(GetSemaphoreCounterValue)                        \
  X(QueueSubmit)                                     \
  X(CreateQueryPool)                                 \
  X(DestroyQueryPool)                                \
  X(CmdResetQueryPool)                               \
  X(CmdWriteTimestamp)                               \
  X(GetQueryPoolResults)
// clang-format on

// The loader's functions for one instance.
struct Api {
  explicit Api(VkInstance given);
  // For Kaon's own instance, which is made on first use.
  static const Api& own();

  VkInstance instance;
#define KAON_DECLARE(name) PFN_vk##name name;
  KAON_VULKAN_FUNCTIONS(KAON_DECLARE)
#undef KAON_DECLARE
};

// Throws unless `result` is a success.
void check(VkResult result, const char* action);

// What one of Vulkan's two-call queries lists.
template <class Item, class Query, class... Arguments>
std::vector<Item> enumerate(const Item& blank, Query query, Arguments... arguments) {
  std::uint32_t count = 0;
  query(arguments..., &count, nullptr);
  std::vector<Item> items(count, blank);
  query(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

}  // namespace kaon::gpu::vulkan
