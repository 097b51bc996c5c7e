// Loads the weights of generated code, which takes no other file than the one that its manifest describes. A
// fixed manifest would thus refuse every input at once. So each input gets a manifest that fits it: the file
// must load as it is, and be refused after any damage.
#include "standalone/weights.h"

#include <vector>

#include "fuzz/targets/target.h"
#include "standalone/checksum.h"

namespace kaon::fuzz {
namespace {

using standalone::Manifest;
using standalone::Weights;

// Numbers from the end of the input.
class Choices {
 public:
  explicit Choices(Bytes input) : rest_(input) {}

  std::size_t below(std::size_t limit) {
    if (rest_.size() < 2) return 0;
    const Bytes last = rest_.last(2);
    rest_ = rest_.first(rest_.size() - 2);
    return (last[0] * 256U + last[1]) % limit;
  }

 private:
  Bytes rest_;
};

struct Stored {
  DataType type;
  std::int64_t rows;
  std::int64_t columns;
  Bytes bytes;
};

Bytes take(Bytes& rest, std::size_t count) {
  const Bytes taken = rest.first(std::min(count, rest.size()));
  rest = rest.subspan(taken.size());
  return taken;
}

// Numbers fill their bytes, as the generator sees to. Strings may be too few, too many, or lack their NUL.
Stored take_tensor(Bytes& rest, Choices& choices) {
  const DataType type = kTypes[choices.below(kTypes.size())];
  const std::size_t columns = 1 + choices.below(8);
  std::size_t rows = choices.below(40);
  std::size_t bytes = choices.below(256);
  if (type != DataType::String) {
    rows = std::min(rows, rest.size() / size_of(type) / columns);
    bytes = rows * columns * size_of(type);
  }
  return {type, static_cast<std::int64_t>(rows), static_cast<std::int64_t>(columns), take(rest, bytes)};
}

void check(const TensorView& loaded, const Stored& stored) {
  const Shape shape{stored.rows, stored.columns};
  if (stored.type != DataType::String) {
    return promise(same_bits(loaded, {stored.type, stored.bytes.data(), shape}), "numbers load as stored");
  }
  std::string joined;
  for (const char* text : loaded.values<const char*>()) joined.append(text).push_back('\0');
  promise(loaded.shape() == shape && as_text(stored.bytes).starts_with(joined), "strings load as stored");
}

void test(Bytes input) {
  Choices choices(input);
  Bytes rest = input;
  std::uint64_t json_bytes = 0;
  std::ranges::copy(input.first(std::min(input.size(), sizeof json_bytes)),
                    reinterpret_cast<std::uint8_t*>(&json_bytes));
  const Bytes header = take(rest, sizeof json_bytes + json_bytes);
  const std::array stored{take_tensor(rest, choices), take_tensor(rest, choices), take_tensor(rest, choices)};
  std::uint64_t sum = standalone::checksum(0, header.data(), header.size());
  for (const Stored& tensor : stored)
    sum = standalone::checksum(sum, tensor.bytes.data(), tensor.bytes.size());
  const auto& [a, b, c] = stored;
  const Manifest manifest{.model = "model",
                          .kaon_version = KAON_VERSION,
                          .header_bytes = header.size(),
                          .checksum = sum,
                          .tensors = {{a.type, {a.rows, a.columns}, a.bytes.size()},
                                      {b.type, {b.rows, b.columns}, b.bytes.size()},
                                      {c.type, {c.rows, c.columns}, c.bytes.size()}}};

  const bool embedded = choices.below(2) == 0;
  const auto loads = [&](Bytes file) {
    return accepted([&] {
      const auto* start = reinterpret_cast<const char*>(file.data());
      const Weights weights =
          embedded ? Weights(manifest, start, file.size()) : Weights(manifest, as_file(file));
      for (std::size_t i = 0; i < stored.size(); ++i) check(*weights.tensor(i), stored[i]);
    });
  };
  const Bytes exact = input.first(input.size() - rest.size());
  std::vector<std::uint8_t> file(exact.begin(), exact.end());
  const bool has_strings = std::ranges::count(stored, DataType::String, &Stored::type) > 0;
  promise(loads(file) || has_strings, "the right file loads");
  promise(rest.empty() || !loads(input), "a longer file is refused");
  if (file.empty()) return;
  const std::size_t at = choices.below(file.size());
  promise(!loads(Bytes(file).first(at)), "a shorter file is refused");
  file[at] ^= 1 + choices.below(255);
  promise(!loads(file), "a changed file is refused");
}

}  // namespace
}  // namespace kaon::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kaon::fuzz::test({data, size});
  return 0;
}
