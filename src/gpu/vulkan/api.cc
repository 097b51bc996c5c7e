#include "gpu/vulkan/api.h"

#include "gpu/library.h"

namespace kaon::gpu::vulkan {
namespace {

template <class Function>
Function find(VkInstance instance, const char* name) {
  static auto* const get_address =
      Library({"libvulkan.so.1"}, "the Vulkan loader")
          .find<PFN_vkVoidFunction(VkInstance, const char*)>("vkGetInstanceProcAddr");
  return reinterpret_cast<Function>(get_address(instance, name));
}

VkInstance create_instance() {
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Kaon", .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo request{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  const VkResult result =
      find<PFN_vkCreateInstance>(nullptr, "vkCreateInstance")(&request, nullptr, &instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) fail(ErrorCode::Device, "the Vulkan loader finds no driver");
  check(result, "starting Vulkan");
  return instance;
}

}  // namespace

Api::Api(VkInstance given) : instance(given) {
#define KAON_FIND(name) name = find<PFN_vk##name>(instance, "vk" #name);
  KAON_VULKAN_FUNCTIONS(KAON_FIND)
#undef KAON_FIND
}

const Api& Api::own() {
  static const Api api(create_instance());
  return api;
}

void check(VkResult result, const char* action) {
  if (result >= 0) return;
  if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY) {
    fail(ErrorCode::OutOfMemory, "the GPU is out of memory (", action, ")");
  }
  if (result == VK_ERROR_DEVICE_LOST) fail(ErrorCode::Device, action, " failed: the GPU was lost");
  fail(ErrorCode::Device, action, " failed with VkResult ", static_cast<int>(result));
}

}  // namespace kaon::gpu::vulkan
