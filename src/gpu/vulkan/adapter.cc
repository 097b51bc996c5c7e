#include "gpu/vulkan/adapter.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/fail.h"

namespace kaon::gpu::vulkan {
namespace {

constexpr std::uint32_t kMostThreads = 256;

struct Features {
  explicit Features(bool with_matrices) { v13.pNext = with_matrices ? &matrices : nullptr; }
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  // What every kernel needs, by name.
  auto required() {
    return std::to_array<std::pair<const char*, VkBool32*>>(
        {{"shaderInt64", &all.features.shaderInt64},
         {"storageBuffer16BitAccess", &v11.storageBuffer16BitAccess},
         {"storageBuffer8BitAccess", &v12.storageBuffer8BitAccess},
         {"bufferDeviceAddress", &v12.bufferDeviceAddress},
         {"timelineSemaphore", &v12.timelineSemaphore}});
  }
  auto for_matrices() {
    return std::array{&matrices.cooperativeMatrix, &v12.shaderFloat16, &v12.vulkanMemoryModel,
                      &v13.subgroupSizeControl, &v13.computeFullSubgroups};
  }

  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
};

bool has_matrix_extension(const Api& api, VkPhysicalDevice handle) {
  return std::ranges::any_of(
      enumerate(VkExtensionProperties{}, api.EnumerateDeviceExtensionProperties, handle, nullptr),
      [](const VkExtensionProperties& extension) {
        return std::strcmp(extension.extensionName, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME) == 0;
      });
}

// The kernels take square fragments, of which each lane stores at least four elements.
std::optional<MatrixUnits> find_matrix_units(const Api& api, VkPhysicalDevice handle,
                                             const VkPhysicalDeviceVulkan13Properties& subgroups) {
  if ((subgroups.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return std::nullopt;
  const auto lanes =
      static_cast<int>(std::min(std::max(subgroups.minSubgroupSize, 32U), subgroups.maxSubgroupSize));
  const auto shapes =
      // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in
      enumerate(VkCooperativeMatrixPropertiesKHR{VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR},
                api.GetPhysicalDeviceCooperativeMatrixPropertiesKHR, handle);
  for (const int side : {16, 8}) {
    const auto fits = [size =
                           static_cast<std::uint32_t>(side)](const VkCooperativeMatrixPropertiesKHR& shape) {
      return shape.MSize == size && shape.NSize == size && shape.KSize == size &&
             shape.scope == VK_SCOPE_SUBGROUP_KHR && shape.AType == VK_COMPONENT_TYPE_FLOAT16_KHR &&
             shape.BType == VK_COMPONENT_TYPE_FLOAT16_KHR && shape.CType == VK_COMPONENT_TYPE_FLOAT32_KHR &&
             shape.ResultType == VK_COMPONENT_TYPE_FLOAT32_KHR;
    };
    if (side <= lanes && 4 * lanes <= side * side && std::ranges::any_of(shapes, fits))
      return MatrixUnits{side, lanes, false};
  }
  return std::nullopt;
}

std::uint64_t local_memory(const Api& api, VkPhysicalDevice handle) {
  VkPhysicalDeviceMemoryProperties memory;
  api.GetPhysicalDeviceMemoryProperties(handle, &memory);
  std::uint64_t largest = 0;
  for (std::uint32_t i = 0; i < memory.memoryHeapCount; ++i) {
    const VkMemoryHeap& heap = memory.memoryHeaps[i];
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) largest = std::max(largest, heap.size);
  }
  return largest;
}

// Vulkan does not tell, and the number only steers the choice of tiles.
int typical_units(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_CPU) return 2;
  return type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ? 12 : 64;
}

}  // namespace

Adapter::Adapter(const Api& functions, VkPhysicalDevice physical_device, std::string id)
    : api(functions), handle(physical_device) {
  VkPhysicalDeviceProperties basic;
  api.GetPhysicalDeviceProperties(handle, &basic);
  info = {std::move(id), basic.deviceName, basic.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU, false,
          local_memory(api, handle)};
  if (basic.apiVersion < VK_API_VERSION_1_3) {
    lacks = "Vulkan 1.3";
    return;
  }
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, &v13};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v12};
  api.GetPhysicalDeviceProperties2(handle, &all);
  Features features(has_matrix_extension(api, handle));
  api.GetPhysicalDeviceFeatures2(handle, &features.all);

  for (const auto& [name, present] : features.required()) {
    if (*present == VK_FALSE) lacks = name;
  }
  const VkPhysicalDeviceLimits& limits = basic.limits;
  if (std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]) < kMostThreads) {
    lacks = text("groups of ", kMostThreads, " threads");
  }
  if (limits.maxComputeSharedMemorySize < 32 << 10) lacks = "32 KiB of shared memory";
  keeps_special_values = v12.shaderSignedZeroInfNanPreserveFloat32 == VK_TRUE;
  traits = {.units = typical_units(basic.deviceType),
            .shared_bytes = static_cast<int>(limits.maxComputeSharedMemorySize),
            .float64 = features.all.features.shaderFloat64 == VK_TRUE};
  if (std::ranges::all_of(features.for_matrices(),
                          [](const VkBool32* present) { return *present == VK_TRUE; })) {
    traits.matrix_units = find_matrix_units(api, handle, v13);
  }
  info.has_matrix_units = traits.matrix_units.has_value();
}

VulkanDevice Adapter::create_device(std::vector<VkQueue>& queues) const {
  const auto families =
      enumerate(VkQueueFamilyProperties{}, api.GetPhysicalDeviceQueueFamilyProperties, handle);
  const auto family = std::ranges::max_element(families, {}, [](const VkQueueFamilyProperties& offered) {
    return (offered.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0 ? offered.queueCount : 0;
  });
  const std::array priorities{0.5F, 0.5F, 0.5F, 0.5F};
  const VkDeviceQueueCreateInfo wanted{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = static_cast<std::uint32_t>(family - families.begin()),
      .queueCount = std::min<std::uint32_t>(family->queueCount, priorities.size()),
      .pQueuePriorities = priorities.data()};
  Features features(info.has_matrix_units);
  for (const auto& [name, enabled] : features.required()) *enabled = VK_TRUE;
  for (VkBool32* enabled : features.for_matrices()) *enabled = info.has_matrix_units ? VK_TRUE : VK_FALSE;
  features.all.features.shaderFloat64 = traits.float64 ? VK_TRUE : VK_FALSE;
  const char* extension = VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME;
  const VkDeviceCreateInfo request{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &features.all,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &wanted,
                                   .enabledExtensionCount = info.has_matrix_units ? 1U : 0U,
                                   .ppEnabledExtensionNames = &extension};
  VkDevice device = nullptr;
  check(api.CreateDevice(handle, &request, nullptr, &device), "opening the GPU");
  for (std::uint32_t i = 0; i < wanted.queueCount; ++i) {
    api.GetDeviceQueue(device, wanted.queueFamilyIndex, i, &queues.emplace_back());
  }
  return {api.instance,         handle, device, queues[0], wanted.queueFamilyIndex, traits.float64,
          info.has_matrix_units};
}

}  // namespace kaon::gpu::vulkan
