// A submission is a recorded command buffer. One that is not running is recorded again for other sizes or
// addresses.
#include <algorithm>
#include <cstring>
#include <list>
#include <utility>

#include "base/fail.h"
#include "gpu/vulkan/logical_device.h"

namespace kaon::gpu::vulkan {
namespace {

// A queue takes one submission at a time, and streams of any session may share one.
std::mutex submitting;

class VulkanStream final : public Stream {
 public:
  VulkanStream(const LogicalDevice& device, VkQueue queue)
      : device_(device), api_(device.api), queue_(queue) {}

  ~VulkanStream() override {
    api_.DestroyCommandPool(device_.handle, pool_, nullptr);
    api_.DestroyQueryPool(device_.handle, stamps_, nullptr);
    api_.DestroySemaphore(device_.handle, progress_, nullptr);
  }

  void open() {
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, device_.queue_family};
    check(api_.CreateCommandPool(device_.handle, &pool, nullptr, &pool_), "making a command pool");
    const VkSemaphoreTypeCreateInfo timeline{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                             VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &timeline};
    check(api_.CreateSemaphore(device_.handle, &semaphore, nullptr, &progress_), "making a semaphore");
  }

  void submit(const Commands& commands) override {
    Recording& recording = recording_of(commands);
    const std::uint64_t number = submitted_ + 1;
    const VkTimelineSemaphoreSubmitInfo signal{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               .signalSemaphoreValueCount = 1,
                                               .pSignalSemaphoreValues = &number};
    const VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                  .pNext = &signal,
                                  .commandBufferCount = 1,
                                  .pCommandBuffers = &recording.buffer,
                                  .signalSemaphoreCount = 1,
                                  .pSignalSemaphores = &progress_};
    const std::lock_guard lock(submitting);
    check(api_.QueueSubmit(queue_, 1, &submission, nullptr), "submitting to the GPU");
    recording.last_submission = submitted_ = number;
  }

  std::vector<double> run_timed(const Commands& commands) override {
    if (device_.timestamp_bits == 0) unsupported("this GPU has no timestamps to profile with");
    std::vector<std::uint64_t> stamps(commands.kernels.size() + 1);
    const auto count = static_cast<std::uint32_t>(stamps.size());
    if (count > stamp_count_) make_stamps(2 * count);
    submit(commands);
    wait();
    check(api_.GetQueryPoolResults(device_.handle, stamps_, 0, count, count * sizeof stamps[0], stamps.data(),
                                   sizeof stamps[0], VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "reading timestamps");
    const std::uint64_t mask = UINT64_MAX >> (64 - device_.timestamp_bits);
    std::vector<double> ends;
    for (std::size_t i = 1; i < stamps.size(); ++i)
      ends.push_back(static_cast<double>((stamps[i] - stamps[0]) & mask) * device_.timestamp_seconds);
    return ends;
  }

  void wait() override { wait_for(submitted_); }
  std::function<void()> mark() override {
    return [this, number = submitted_] { wait_for(number); };
  }

 private:
  struct Recording {
    VkCommandBuffer buffer;
    Commands commands{};
    std::unique_ptr<Memory> arguments{};
    std::uint64_t last_submission = 0;
  };

  void make_stamps(std::uint32_t count) {
    for (Recording& recording : recordings_)
      recording.commands.kernels.clear();  // they write to the old ones
    api_.DestroyQueryPool(device_.handle, std::exchange(stamps_, nullptr), nullptr);
    stamp_count_ = 0;
    const VkQueryPoolCreateInfo request{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0,
                                        VK_QUERY_TYPE_TIMESTAMP, count};
    check(api_.CreateQueryPool(device_.handle, &request, nullptr, &stamps_), "making timestamps");
    stamp_count_ = count;
  }

  void wait_for(std::uint64_t number) const {
    const VkSemaphoreWaitInfo wanted{
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &progress_, &number};
    check(api_.WaitSemaphores(device_.handle, &wanted, UINT64_MAX), "waiting for the GPU");
  }

  Recording& recording_of(const Commands& commands) {
    const auto same = std::ranges::find(recordings_, commands, &Recording::commands);
    if (same != recordings_.end()) return *same;
    std::uint64_t finished = 0;
    check(api_.GetSemaphoreCounterValue(device_.handle, progress_, &finished), "asking the GPU");
    const auto find_idle = [&](bool any) {
      return std::ranges::find_if(recordings_, [&](const Recording& old) {
        return old.last_submission <= finished && (any || old.commands.kernels == commands.kernels);
      });
    };
    auto idle = find_idle(false);
    if (idle == recordings_.end() && recordings_.size() >= kMostRecordings) idle = find_idle(true);
    if (idle == recordings_.end()) {
      const VkCommandBufferAllocateInfo request{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                                pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
      VkCommandBuffer buffer = nullptr;
      check(api_.AllocateCommandBuffers(device_.handle, &request, &buffer), "making a command buffer");
      idle = recordings_.insert(recordings_.end(), {buffer});
    }
    record(commands, *idle);
    return *idle;
  }

  void record(const Commands& commands, Recording& recording) const {
    constexpr VkPipelineStageFlags kKernels = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    constexpr VkPipelineStageFlags kAll = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    constexpr VkAccessFlags kAny = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    constexpr std::uint32_t kLongestAxis = 65535;
    recording.commands.kernels.clear();  // it matches nothing until it is whole
    const std::size_t bytes = commands.arguments.size() * sizeof(std::uint64_t);
    if (!recording.arguments || recording.arguments->bytes < bytes) {
      recording.arguments =
          device_.allocate(bytes, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                           VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    }
    std::memcpy(recording.arguments->host, commands.arguments.data(), bytes);

    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                         VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    check(api_.BeginCommandBuffer(recording.buffer, &begin), "recording");
    const auto order = [&](VkPipelineStageFlags before, VkPipelineStageFlags after, VkAccessFlags access) {
      const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                    access};
      api_.CmdPipelineBarrier(recording.buffer, before, after, 0, 1, &barrier, 0, nullptr, 0, nullptr);
    };
    // Once all before it has finished.
    const auto stamp = [&](std::size_t index) {
      if (stamps_ != nullptr)
        api_.CmdWriteTimestamp(recording.buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps_,
                               static_cast<std::uint32_t>(index));
    };
    if (stamps_ != nullptr)
      api_.CmdResetQueryPool(recording.buffer, stamps_, 0,
                             static_cast<std::uint32_t>(commands.kernels.size() + 1));
    stamp(0);
    PushConstants constants{recording.arguments->address, 0};
    for (std::size_t i = 0; i < commands.kernels.size(); ++i) {
      const std::uint32_t groups = commands.groups[i], lines = (groups + kLongestAxis - 1) / kLongestAxis;
      constants.groups = groups;
      order(i == 0 ? kAll : kKernels, kKernels, kAny);
      api_.CmdBindPipeline(recording.buffer, VK_PIPELINE_BIND_POINT_COMPUTE,
                           static_cast<VkPipeline>(commands.kernels[i]->loaded.get()));
      api_.CmdPushConstants(recording.buffer, device_.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                            sizeof constants, &constants);
      api_.CmdDispatch(recording.buffer, (groups + lines - 1) / lines, lines, 1);
      stamp(i + 1);
      constants.arguments += commands.kernels[i]->argument_count * sizeof(std::uint64_t);
    }
    order(kKernels, kAll | VK_PIPELINE_STAGE_HOST_BIT, kAny | VK_ACCESS_HOST_READ_BIT);
    check(api_.EndCommandBuffer(recording.buffer), "recording");
    recording.commands = commands;
  }

  const LogicalDevice& device_;
  const Api& api_;
  VkQueue queue_;
  VkCommandPool pool_ = nullptr;
  VkSemaphore progress_ = nullptr;  // counts the submissions that have finished
  std::uint64_t submitted_ = 0;
  std::list<Recording> recordings_;
  VkQueryPool stamps_ = nullptr;  // if the stream is timed
  std::uint32_t stamp_count_ = 0;
};

}  // namespace

std::unique_ptr<Stream> make_stream(const LogicalDevice& device, VkQueue queue) {
  auto stream = std::make_unique<VulkanStream>(device, queue);
  stream->open();
  return stream;
}

}  // namespace kaon::gpu::vulkan
