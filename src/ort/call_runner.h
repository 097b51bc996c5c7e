#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/memory.h"
#include "kaon/context.h"
#include "ort/gpu_stream.h"

namespace kaon::ort {

// The arguments of OrtApi::Run.
struct Call {
  const OrtRunOptions* options;  // may be null
  std::span<const char* const> input_names;
  const OrtValue* const* inputs;
  std::span<const char* const> output_names;
  OrtValue** outputs;  // a null one is replaced by a new value, unless the call fails
  const OrtMemoryInfo* output_memory = nullptr;  // for each, where a new value goes; the host's if null
};

// The position of the tensor with that name. `role` is "input" or "output".
std::size_t index_of(const char* name, const std::vector<TensorInfo>& tensors, std::string_view role,
                     OrtErrorCode otherwise = ORT_INVALID_ARGUMENT);

// Runs one call at a time. The engine writes straight into the caller's values where it can.
class CallRunner final : private OutputAllocator {
 public:
  CallRunner(const Session& session, const Resources& resources);

  void run(const Call& call);
  // For what a run has left on the host's stream.
  void wait();

 private:
  static constexpr std::size_t kUnwanted = -1;

  // Of one of the model's outputs.
  struct Slot {
    std::size_t request = kUnwanted;    // where the call names it last
    const OrtValue* written = nullptr;  // null if the output is staged
    TensorView staged;
    GrowingBuffer scratch;
  };
  // Of one of the call's outputs.
  struct Request {
    std::size_t output = 0;
    OwnedValue made;
  };

  void read_inputs();
  void read_requests();
  const TensorView& tensor_in(const OrtValue& value, std::string_view role, std::string_view name) const;
  bool needs_stream() const;
  void run_on_stream();
  std::vector<Shape> output_shapes();
  void* allocate(std::size_t output, DataType type, const Shape& shape) override;
  OwnedValue new_value(std::size_t request, DataType type, const Shape& shape);
  const OrtValue& value_for(std::size_t request, DataType type, const Shape& shape);
  void deliver();

  const Session& session_;
  const std::vector<TensorInfo>& outputs_;
  Resources resources_;
  bool is_on_gpu_;
  Context context_;
  std::optional<GpuStream> stream_;
  const Call* call_ = nullptr;
  std::vector<Input> inputs_;
  std::vector<Tensor> string_inputs_;
  MemoryAccount staging_{SIZE_MAX};  // the run has checked each output
  std::vector<Slot> slots_;
  std::vector<Request> requests_;
};

}  // namespace kaon::ort
