#include "gpu/vulkan/logical_device.h"

#include <cstring>

#include "base/fail.h"
#include "gpu/vulkan/compiler.h"

namespace kaon::gpu {
namespace vulkan {
namespace {

struct Buffer final : Memory {
  explicit Buffer(const LogicalDevice& owner) : device(owner) {}
  ~Buffer() override {
    device.api.DestroyBuffer(device.handle, buffer, nullptr);
    device.api.FreeMemory(device.handle, memory, nullptr);
  }

  const LogicalDevice& device;
  VkBuffer buffer = nullptr;
  VkDeviceMemory memory = nullptr;
};

std::vector<Adapter> find_adapters() {
  const Api& api = Api::own();
  std::vector<Adapter> adapters;
  for (VkPhysicalDevice handle : enumerate(VkPhysicalDevice{}, api.EnumeratePhysicalDevices, api.instance)) {
    adapters.emplace_back(api, handle, text("vulkan:", adapters.size()));
  }
  return adapters;
}

}  // namespace

LogicalDevice::LogicalDevice(const Adapter& adapter, const VulkanDevice& opened, std::vector<VkQueue> queues)
    : api(adapter.api),
      handle(static_cast<VkDevice>(opened.device)),
      queue_family(opened.queue_family),
      keeps_special_values_(adapter.keeps_special_values),
      queues_(std::move(queues)) {
  info = adapter.info;
  traits = adapter.traits;
  traits.float64 &= opened.float64;
  info.has_matrix_units &= opened.cooperative_matrix;
  if (!info.has_matrix_units) traits.matrix_units.reset();
  api.GetPhysicalDeviceMemoryProperties(adapter.handle, &memory_);
  VkPhysicalDeviceProperties properties;
  api.GetPhysicalDeviceProperties(adapter.handle, &properties);
  timestamp_seconds = properties.limits.timestampPeriod * 1e-9;
  timestamp_bits =
      enumerate(VkQueueFamilyProperties{}, api.GetPhysicalDeviceQueueFamilyProperties, adapter.handle)
          .at(queue_family)
          .timestampValidBits;
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(PushConstants)};
  const VkPipelineLayoutCreateInfo request{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .pushConstantRangeCount = 1,
                                           .pPushConstantRanges = &range};
  check(api.CreatePipelineLayout(handle, &request, nullptr, &layout), "making a pipeline layout");
}

LogicalDevice::~LogicalDevice() {
  forget_kernels();
  api.DestroyPipelineLayout(handle, layout, nullptr);
}

std::unique_ptr<Memory> LogicalDevice::allocate(std::size_t bytes, Place place) {
  if (place == Place::Device) return allocate(bytes, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  return allocate(bytes, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                  VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
}

std::unique_ptr<Memory> LogicalDevice::allocate(std::size_t bytes, VkMemoryPropertyFlags required,
                                                VkMemoryPropertyFlags preferred) const {
  if (bytes > info.memory_bytes)
    fail(ErrorCode::OutOfMemory, "the GPU is out of memory: ", bytes, " bytes are needed");
  auto made = std::make_unique<Buffer>(*this);
  made->bytes = bytes;
  const VkBufferCreateInfo buffer{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = bytes,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  check(api.CreateBuffer(handle, &buffer, nullptr, &made->buffer), "making a buffer");
  VkMemoryRequirements needs;
  api.GetBufferMemoryRequirements(handle, made->buffer, &needs);
  const auto find_type = [&](VkMemoryPropertyFlags flags) {
    std::uint32_t type = 0;
    for (; type < memory_.memoryTypeCount; ++type) {
      if ((needs.memoryTypeBits >> type & 1) != 0 &&
          (memory_.memoryTypes[type].propertyFlags & flags) == flags)
        break;
    }
    return type;
  };
  const std::uint32_t best = find_type(required | preferred);
  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
                                     best < memory_.memoryTypeCount ? best : find_type(required)};
  check(api.AllocateMemory(handle, &request, nullptr, &made->memory), "allocating");
  check(api.BindBufferMemory(handle, made->buffer, made->memory, 0), "binding a buffer");
  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, made->buffer};
  made->address = api.GetBufferDeviceAddress(handle, &query);
  if ((required & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0) {
    void* mapped = nullptr;
    check(api.MapMemory(handle, made->memory, 0, VK_WHOLE_SIZE, 0, &mapped), "mapping memory");
    made->host = static_cast<std::byte*>(mapped);
  }
  return made;
}

std::unique_ptr<Stream> LogicalDevice::open_stream(std::optional<void*> given) {
  const bool has_queue = given.value_or(nullptr) != nullptr;
  return make_stream(*this,
                     has_queue ? static_cast<VkQueue>(*given) : queues_[streams_opened_++ % queues_.size()]);
}

std::string LogicalDevice::translate(const KernelText& kernel) const {
  std::string source = text("#version 460\n#define THREADS ", kernel.threads, "\n#define ARGUMENT_COUNT ",
                            kernel.argument_count, "\n#define USES_FLOAT64 ", kernel.uses_float64,
                            "\n#define KEEPS_SPECIAL_VALUES ", keeps_special_values_,
                            "\n#define IS_HARDWARE ", info.is_hardware, '\n');
  if (kernel.uses_matrix_units) {
    source += text("#define FRAGMENT ", traits.matrix_units->fragment, "\n#define LANES ",
                   traits.matrix_units->lanes, '\n');
  }
  source += kernel_file("prelude.glsl");
  for (const auto& [type, name, count] : kernel.shared)
    source += text("shared ", type, ' ', name, '[', count, "];\n");
  return source + kernel.body;
}

std::string LogicalDevice::compiler() const { return compiler_identity(); }

std::string LogicalDevice::compile(const std::string& source, std::string& /*remarks*/) const {
  return compile_glsl(source);
}

std::shared_ptr<void> LogicalDevice::load(const Kernel& kernel, const std::string& binary) {
  std::vector<std::uint32_t> words(binary.size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), binary.data(), words.size() * sizeof(std::uint32_t));
  const VkShaderModuleCreateInfo code{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = binary.size(), .pCode = words.data()};
  VkPipelineShaderStageCreateInfo stage{.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                        .pName = "main"};
  check(api.CreateShaderModule(handle, &code, nullptr, &stage.module), "loading a kernel");
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo lanes{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO};
  if (kernel.uses_matrix_units) {
    lanes.requiredSubgroupSize = traits.matrix_units->lanes;
    stage.pNext = &lanes;
    stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  const VkComputePipelineCreateInfo request{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout};
  VkPipeline pipeline = nullptr;
  const VkResult result = api.CreateComputePipelines(handle, nullptr, 1, &request, nullptr, &pipeline);
  api.DestroyShaderModule(handle, stage.module, nullptr);
  check(result, "loading a kernel");
  return {pipeline, [destroy = api.DestroyPipeline, device = handle](VkPipeline made) {
            destroy(device, made, nullptr);
          }};
}

}  // namespace vulkan

void list_vulkan_devices(DeviceList& list) {
  for (const vulkan::Adapter& adapter : vulkan::find_adapters()) {
    if (adapter.lacks.empty()) {
      list.gpus.push_back(adapter.info);
    } else {
      list.notes.push_back(text(adapter.info.id, ": ", adapter.info.name, " lacks ", adapter.lacks));
    }
  }
}

std::shared_ptr<Device> open_vulkan_device(int index) {
  vulkan::compiler_identity();  // without glslang there is no point in opening a device
  const vulkan::Adapter adapter = vulkan::find_adapters().at(index);
  std::vector<VkQueue> queues;
  const VulkanDevice opened = adapter.create_device(queues);
  return std::make_shared<vulkan::LogicalDevice>(adapter, opened, std::move(queues));
}

std::shared_ptr<Device> adopt_vulkan_device(const VulkanDevice& given) {
  if (given.instance == nullptr || given.physical_device == nullptr || given.device == nullptr ||
      given.queue == nullptr) {
    invalid_argument("the host's Vulkan device has a null handle");
  }
  const vulkan::Api api(static_cast<VkInstance>(given.instance));
  const vulkan::Adapter adapter(api, static_cast<VkPhysicalDevice>(given.physical_device), "vulkan");
  if (!adapter.lacks.empty()) fail(ErrorCode::Device, adapter.info.name, " lacks ", adapter.lacks);
  return std::make_shared<vulkan::LogicalDevice>(adapter, given,
                                                 std::vector{static_cast<VkQueue>(given.queue)});
}

}  // namespace kaon::gpu
