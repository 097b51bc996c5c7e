#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kaon/lane.h"
#include "ort/value.h"

namespace kaon::ort {

// What the options and the environment give a session.
struct Resources {
  std::optional<void*> stream;  // the host's
  OrtAllocator* host_allocator = nullptr;
  OrtAllocator* gpu_allocator = nullptr;
};

// Runs on tensors of which some lie in GPU memory. The others are copied there and back.
class GpuStream {
 public:
  struct Output {
    TensorView tensor;  // without data if nobody wants it
    bool is_on_gpu;
  };

  GpuStream(const Session& session, const Resources& resources);

  Lane& lane() { return lane_; }
  OrtValue make_tensor(DataType type, const Shape& shape, const OrtMemoryInfo& memory) const;

  // Replaces an input in the host's memory by its copy on the GPU.
  void upload(std::size_t index, Input& input);
  // Returns the outputs as the run shaped them. Only on the host's stream may it return before the run ends.
  std::span<const OutputBuffer> run(std::span<const Input> inputs, std::span<const Output> outputs,
                                    bool waits);

 private:
  struct Block {
    std::shared_ptr<void> data;
    std::size_t bytes = 0;
  };
  void* reserve(std::vector<Block>& blocks, std::size_t index, std::size_t bytes);

  Resources resources_;
  std::vector<Block> inputs_;
  std::vector<Block> outputs_;
  std::vector<OutputBuffer> buffers_;
  Lane lane_;  // last, since it waits for the runs that use the blocks
};

// Of the memory of a session's GPU. The caller owns it.
OrtAllocator* new_gpu_allocator(const Session& session, const OrtMemoryInfo& memory);
// Does nothing to another allocator.
void release_gpu_allocator(OrtAllocator* allocator);

}  // namespace kaon::ort
