#include "commands/resident_calls.h"

namespace kaon::cli {

ResidentCalls::ResidentCalls(const Session& session, std::span<const std::vector<Input>> calls)
    : lane_(session) {
  const auto allocate = [this](const TensorView& like) {
    return memory_.emplace_back(lane_.allocate(like.byte_size())).get();
  };
  for (const std::vector<Input>& inputs : calls) {
    Call& call = calls_.emplace_back();
    for (const auto& [name, tensor] : inputs) {
      void* copy = allocate(tensor);
      lane_.upload(copy, tensor.data(), tensor.byte_size());
      call.inputs.push_back({name, {tensor.type(), copy, tensor.shape()}});
    }
    for (const Tensor& output : session.run(inputs))
      call.outputs.emplace_back(output.type(), allocate(output), output.size());
  }
  run();
}

void ResidentCalls::run() {
  for (Call& call : calls_) {
    lane_.enqueue(call.inputs, call.outputs);
    lane_.wait();
  }
}

}  // namespace kaon::cli
