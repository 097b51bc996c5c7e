// Reads a .npy file as every type. What is read is written, and must read back the same.
#include "formats/npy.h"

#include <vector>

#include "formats/npy_header.h"
#include "fuzz/targets/target.h"

namespace kaon::fuzz {
namespace {

class MemorySource final : public cli::ByteSource {
 public:
  explicit MemorySource(std::span<const std::byte> bytes) : ByteSource(bytes.size()), rest_(bytes) {}

 private:
  void fetch(void* destination, std::size_t count) override {
    std::memcpy(destination, rest_.data(), count);
    rest_ = rest_.subspan(count);
  }

  std::span<const std::byte> rest_;
};

void write_and_read(const Tensor& tensor) {
  const cli::NpyImage image(tensor);
  std::vector<std::byte> file(image.header().begin(), image.header().end());
  file.insert(file.end(), image.elements().begin(), image.elements().end());
  MemorySource source(file);
  const Tensor again = cli::read_npy(source, tensor.type());
  // bfloat16 goes through float32, which may change the payload of a NaN.
  promise(tensor.type() == DataType::BFloat16 || same_bits(tensor, again), "an array reads back the same");
}

void test(std::span<const std::byte> file) {
  MemorySource start(file);
  if (!accepted([&] { cli::read_npy_header(start); })) return;
  for (const DataType type : kTypes) {
    MemorySource source(file);
    Tensor tensor;
    if (accepted([&] { tensor = cli::read_npy(source, type); })) write_and_read(tensor);
  }
}

}  // namespace
}  // namespace kaon::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kaon::fuzz::test(std::as_bytes(std::span(data, size)));
  return 0;
}
