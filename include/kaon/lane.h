// Runs on the host's GPU stream and in the host's device memory.
//
//   kaon::Lane lane(session, stream);
//   kaon::OutputBuffer scores(kaon::DataType::Float16, device_scores, capacity);
//   lane.enqueue({{"input", {kaon::DataType::Float16, device_input, {rows, 246}}}}, {&scores, 1});
//
// A pointer here is a CUDA device pointer, or a VkDeviceAddress cast to a pointer.
#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "kaon/context.h"
#include "kaon/device.h"

namespace kaon {

// Where a run keeps its intermediate values. With neither a block nor an allocator, the lane has its own.
// Memory is aligned to 16 bytes. Kaon keeps nothing in it: it is the host's again for all later work on the
// stream.
struct Scratch {
  void* block = nullptr;
  std::size_t bytes = 0;
  // Called once, or again whenever a size depends on data. Null means that there is no memory.
  std::function<void*(std::size_t bytes)> allocate{};
};

// A stream of runs of a GPU session, which it keeps alive. Lanes share the session's weights and run at once.
// One thread at a time may call a lane.
class KAON_API Lane {
 public:
  struct Needs {
    std::size_t scratch_bytes;
    std::vector<Shape> output_shapes;
  };

  // On a stream of its own.
  explicit Lane(const Session& session);
  // On a cudaStream_t, or on a VkQueue of SessionOptions::vulkan's family.
  Lane(const Session& session, void* stream);
  Lane(Lane&& other) noexcept;
  Lane& operator=(Lane&& other) noexcept;
  // Waits for its runs and their callbacks.
  ~Lane();

  // For inputs of these types and shapes, whose data is not looked at. Throws Unsupported if a size depends
  // on data.
  Needs needs(std::span<const Input> inputs) const;

  // Puts a run on the stream, and sets the outputs' shapes. It copies nothing and does not wait, unless
  // Session::placement() has waits or operations on the CPU.
  void enqueue(std::span<const Input> inputs, std::span<OutputBuffer> outputs, const Scratch& scratch = {});
  void enqueue(std::initializer_list<Input> inputs, std::span<OutputBuffer> outputs,
               const Scratch& scratch = {}) {
    enqueue(std::span(inputs.begin(), inputs.size()), outputs, scratch);
  }
  // The same, and then `done` is called on a thread of the lane's when the run has finished or failed.
  void run_async(std::span<const Input> inputs, std::span<OutputBuffer> outputs, const Scratch& scratch,
                 Completion done);
  // Waits for the stream. Throws what only the GPU could find, such as an index out of range.
  void wait();

  // For a host that has no GPU code of its own. The copies follow the lane's runs, and wait.
  std::shared_ptr<void> allocate(std::size_t bytes) const;
  void upload(void* device, const void* host, std::size_t bytes);
  void download(void* host, const void* device, std::size_t bytes);

  // Of the last run or copy.
  Traffic traffic() const;
  // The device memory that the lane holds itself.
  std::size_t scratch_bytes() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kaon
