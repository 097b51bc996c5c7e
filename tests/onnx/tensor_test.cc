#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <protozero/pbf_writer.hpp>
#include <string>

#include "kaon/error.h"
#include "kaon/tensor.h"

namespace kaon {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

NamedTensor decode(const std::string& bytes) { return decode_tensor(std::as_bytes(std::span(bytes))); }

// A vector's message, with whatever `write_elements` adds.
std::string message(DataType type, std::int64_t length, const auto& write_elements) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  writer.add_int64(1, length);
  writer.add_int32(2, static_cast<std::int32_t>(type));
  write_elements(writer);
  return bytes;
}

TEST(TensorFile, SurvivesARoundTrip) {
  const std::array<std::int16_t, 6> values = {1, -2, 3, -4, 5, -6};
  const auto [name, tensor] = decode(encode_tensor("hits", {values, {2, 3}}));
  EXPECT_EQ(name, "hits");
  EXPECT_EQ(tensor.shape(), Shape({2, 3}));
  EXPECT_THAT(tensor.values<std::int16_t>(), testing::ElementsAreArray(values));
}

TEST(TensorFile, HoldsScalarsAndEmptyTensors) {
  const double value = 2.5;
  EXPECT_THAT(decode(encode_tensor("", {&value, Shape()})).tensor.values<double>(), ElementsAre(2.5));
  EXPECT_EQ(decode(encode_tensor("", {&value, {3, 0}})).tensor.shape(), Shape({3, 0}));
}

TEST(TensorFile, JoinsPackedAndSingleElements) {
  const std::string floats = message(DataType::Float32, 3, [](auto& writer) {
    const std::array packed = {2.0F, 3.0F};
    writer.add_float(4, 1);
    writer.add_packed_float(4, packed.begin(), packed.end());
  });
  EXPECT_THAT(decode(floats).tensor.values<float>(), ElementsAre(1, 2, 3));

  const std::string bytes = message(DataType::Int8, 3, [](auto& writer) {
    const std::array packed = {-128, 127};
    writer.add_packed_int32(5, packed.begin(), packed.end());
    writer.add_int32(5, -1);
  });
  EXPECT_THAT(decode(bytes).tensor.values<std::int8_t>(), ElementsAre(-128, 127, -1));
}

TEST(TensorFile, TakesAnyNonzeroByteAsTrue) {
  const std::string bytes =
      message(DataType::Bool, 2, [](auto& writer) { writer.add_bytes(9, "\xff\0", 2); });
  EXPECT_EQ(encode_tensor("", decode(bytes).tensor), encode_tensor("", {std::array{true, false}, {2}}));
}

TEST(TensorFile, ChecksTheSizeBeforeAllocating) {
  const std::string bytes =
      message(DataType::Float32, 1LL << 39, [](auto& writer) { writer.add_float(4, 1); });
  EXPECT_THAT([&] { decode(bytes); }, ThrowsMessage<Error>(HasSubstr("the data has 1 elements")));
}

TEST(TensorFile, RefusesEveryTruncation) {
  const std::string bytes = encode_tensor("x", {std::array{1.0F, 2.0F}, {2}});
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    EXPECT_THROW(decode(bytes.substr(0, length)), Error) << length;
  }
}

TEST(TensorFile, RefusesAFieldInTheWrongEncoding) {
  const std::string bytes = message(DataType::Float32, 1, [](auto& writer) { writer.add_int32(9, 7); });
  EXPECT_THAT([&] { decode(bytes); }, ThrowsMessage<Error>(HasSubstr("not an ONNX tensor")));
}

}  // namespace
}  // namespace kaon
