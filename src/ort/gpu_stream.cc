#include "ort/gpu_stream.h"

#include <map>
#include <mutex>

namespace kaon::ort {
namespace {

class GpuAllocator : public OrtAllocator {
 public:
  GpuAllocator(const Session& session, const OrtMemoryInfo& memory)
      : OrtAllocator{
            .version = ORT_API_VERSION, .Alloc = take, .Free = give_back, .Info = info, .Reserve = take},
        lane_(session),
        memory_(memory) {}

  static const OrtMemoryInfo* info(const OrtAllocator* self) {
    return &static_cast<const GpuAllocator*>(self)->memory_;
  }

 private:
  static void* take(OrtAllocator* base, std::size_t bytes) noexcept try {
    auto& self = *static_cast<GpuAllocator*>(base);
    const std::lock_guard lock(self.mutex_);
    const std::shared_ptr<void> block = self.lane_.allocate(bytes);
    return self.blocks_.emplace(block.get(), block).first->first;
  } catch (const std::exception&) {
    return nullptr;
  }

  static void give_back(OrtAllocator* base, void* data) noexcept {
    auto& self = *static_cast<GpuAllocator*>(base);
    const std::lock_guard lock(self.mutex_);
    self.blocks_.erase(data);
  }

  Lane lane_;
  OrtMemoryInfo memory_;
  std::mutex mutex_;
  std::map<void*, std::shared_ptr<void>> blocks_;
};

}  // namespace

GpuStream::GpuStream(const Session& session, const Resources& resources)
    : resources_(resources),
      inputs_(session.inputs().size()),
      outputs_(session.outputs().size()),
      lane_(resources.stream ? Lane(session, *resources.stream) : Lane(session)) {}

OrtValue GpuStream::make_tensor(DataType type, const Shape& shape, const OrtMemoryInfo& memory) const {
  if (resources_.gpu_allocator != nullptr) return ort::make_tensor(type, shape, resources_.gpu_allocator);
  const std::shared_ptr<void> block = lane_.allocate(TensorView(type, nullptr, shape).byte_size());
  return {type, block.get(), shape, memory, block};
}

void* GpuStream::reserve(std::vector<Block>& blocks, std::size_t index, std::size_t bytes) {
  if (index >= blocks.size()) invalid_argument("more inputs are given than the model has");
  Block& block = blocks[index];
  if (!block.data || block.bytes < bytes) {
    lane_.wait();
    block = {};
    block = {lane_.allocate(bytes), bytes};
  }
  return block.data.get();
}

void GpuStream::upload(std::size_t index, Input& input) {
  const TensorView& host = input.tensor;
  if (host.type() == DataType::String) unsupported("a call with GPU memory cannot have strings");
  void* copy = reserve(inputs_, index, host.byte_size());
  if (host.size() > 0) lane_.upload(copy, host.data(), host.byte_size());
  input.tensor = {host.type(), copy, host.shape()};
}

std::span<const OutputBuffer> GpuStream::run(std::span<const Input> inputs, std::span<const Output> outputs,
                                             bool waits) {
  buffers_.clear();
  for (const auto& [tensor, is_on_gpu] : outputs) {
    if (tensor.type() == DataType::String) unsupported("a call with GPU memory cannot have strings");
    void* data =
        is_on_gpu ? const_cast<void*>(tensor.data()) : reserve(outputs_, buffers_.size(), tensor.byte_size());
    buffers_.emplace_back(tensor.type(), data, tensor.size());
  }

  // The host may give this memory to any later work on the stream.
  std::vector<Allocated<std::byte>> borrowed;
  Scratch scratch;
  if (resources_.gpu_allocator != nullptr) {
    scratch.allocate = [&](std::size_t bytes) {
      return borrowed.emplace_back(allocate<std::byte>(*resources_.gpu_allocator, bytes)).get();
    };
  }
  lane_.enqueue(inputs, buffers_, scratch);
  if (waits || !resources_.stream) lane_.wait();

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const TensorView written = buffers_[i].view();
    if (outputs[i].is_on_gpu || outputs[i].tensor.data() == nullptr || written.size() == 0) continue;
    lane_.download(const_cast<void*>(outputs[i].tensor.data()), written.data(), written.byte_size());
  }
  return buffers_;
}

OrtAllocator* new_gpu_allocator(const Session& session, const OrtMemoryInfo& memory) {
  return new GpuAllocator(session, memory);
}

void release_gpu_allocator(OrtAllocator* allocator) {
  if (allocator != nullptr && allocator->Info == GpuAllocator::info)
    delete static_cast<GpuAllocator*>(allocator);
}

}  // namespace kaon::ort
