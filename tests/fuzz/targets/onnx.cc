// Reads a file as an ONNX tensor and as an ONNX model, as far as the lowered graph.
#include "fuzz/targets/mutator.h"
#include "fuzz/targets/target.h"
#include "kernels/isa.h"
#include "onnx/import.h"
#include "session/compile.h"

namespace kaon::fuzz {

const unsigned kPercentOfByteMutations = 40;

namespace {

void test(std::span<const std::byte> file) {
  NamedTensor stored;
  if (accepted([&] { stored = decode_tensor(file); })) {
    const std::string again = encode_tensor(stored.name, stored.tensor);
    promise(same_bits(decode_tensor(std::as_bytes(std::span(again))).tensor, stored.tensor),
            "a tensor reads back the same");
  }
  accepted(
      [&] { onnx::import_model(file, {.evaluator = make_evaluator(kernels::Isa::Scalar, kMemoryLimit)}); });
}

}  // namespace
}  // namespace kaon::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kaon::fuzz::test(std::as_bytes(std::span(data, size)));
  return 0;
}
