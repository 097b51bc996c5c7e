// To stay short, this takes the first device and its first queue, and one buffer that the host can map.
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <cstring>
#include <stdexcept>

#include "host_gpu.h"

#define VK(name) reinterpret_cast<PFN_vk##name>(dlsym(loader, "vk" #name))

namespace host_gpu {
namespace {

constexpr std::size_t kBytes = 64 << 20;

void* loader;
VkQueue queue;
VkDeviceAddress start;
std::byte* mapped;
std::size_t used;

void check(VkResult result) {
  if (result < 0) throw std::runtime_error("Vulkan error " + std::to_string(result));
}

VkDevice make_device(VkPhysicalDevice physical) {
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
  all.features.shaderInt64 = v11.storageBuffer16BitAccess = VK_TRUE;
  v12.storageBuffer8BitAccess = v12.bufferDeviceAddress = v12.timelineSemaphore = VK_TRUE;
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  const VkDeviceCreateInfo request{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &all, 0, 1, &queues};
  VkDevice device = nullptr;
  check(VK(CreateDevice)(physical, &request, nullptr, &device));
  return device;
}

void make_buffer(VkPhysicalDevice physical, VkDevice device) {
  constexpr VkMemoryPropertyFlags kMappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkBufferCreateInfo description{
      VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, kBytes,
      VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  VkBuffer buffer = nullptr;
  check(VK(CreateBuffer)(device, &description, nullptr, &buffer));
  VkMemoryRequirements needs;
  VK(GetBufferMemoryRequirements)(device, buffer, &needs);
  VkPhysicalDeviceMemoryProperties offered;
  VK(GetPhysicalDeviceMemoryProperties)(physical, &offered);
  std::uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 ||
         (offered.memoryTypes[type].propertyFlags & kMappable) != kMappable)
    ++type;

  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type};
  VkDeviceMemory memory = nullptr;
  check(VK(AllocateMemory)(device, &request, nullptr, &memory));
  check(VK(BindBufferMemory)(device, buffer, memory, 0));
  check(VK(MapMemory)(device, memory, 0, kBytes, 0, reinterpret_cast<void**>(&mapped)));
  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
  start = VK(GetBufferDeviceAddress)(device, &query);
}

std::byte* on_host(const void* device) {
  return mapped + (reinterpret_cast<VkDeviceAddress>(device) - start);
}

}  // namespace

void open(kaon::SessionOptions& options) {
  loader = dlopen("libvulkan.so.1", RTLD_NOW);
  if (loader == nullptr) throw std::runtime_error("there is no Vulkan loader");
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo request{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  check(VK(CreateInstance)(&request, nullptr, &instance));
  VkPhysicalDevice physical = nullptr;
  std::uint32_t count = 1;
  check(VK(EnumeratePhysicalDevices)(instance, &count, &physical));
  if (count == 0) throw std::runtime_error("there is no Vulkan device");
  VkDevice device = make_device(physical);
  VK(GetDeviceQueue)(device, 0, 0, &queue);
  make_buffer(physical, device);
  options.device = "vulkan";
  options.vulkan =
      std::make_shared<kaon::VulkanDevice>(kaon::VulkanDevice{instance, physical, device, queue, 0});
}

void* make_stream() { return queue; }

std::byte* allocate(std::size_t bytes) {
  const VkDeviceAddress address = start + used;
  used += (bytes + 255) / 256 * 256;
  if (used > kBytes) throw std::runtime_error("the buffer is full");
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void write(void* device, const void* host, std::size_t bytes) { std::memcpy(on_host(device), host, bytes); }
void read(void* host, const void* device, std::size_t bytes) { std::memcpy(host, on_host(device), bytes); }

}  // namespace host_gpu
