#include "kaon/tensor.h"

#include <gmock/gmock.h>

#include <cstdint>
#include <vector>

#include "kaon/error.h"

namespace kaon {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Property;
using testing::Throws;

auto fails(ErrorCode code, const char* message) {
  return Throws<Error>(AllOf(Property(&Error::code, code), Property(&Error::what, HasSubstr(message))));
}

TEST(Shape, CountsAndPrints) {
  EXPECT_EQ(Shape().element_count(), 1);
  EXPECT_EQ(Shape({2, 3}).element_count(), 6);
  EXPECT_EQ(Shape({2, 0, 3}).element_count(), 0);
  EXPECT_EQ(to_string(Shape({2, 3})), "[2, 3]");
  EXPECT_EQ(to_string(Shape()), "[]");
}

TEST(Shape, RefusesWhatItCannotHold) {
  constexpr auto kCode = ErrorCode::InvalidArgument;
  EXPECT_THAT([] { Shape({2, -1}); }, fails(kCode, "[2, -1] has a negative size"));
  EXPECT_THAT([] { Shape({0, INT64_MAX, 2}); }, fails(kCode, "too many elements"));
  EXPECT_THAT([] { Shape(std::vector<std::int64_t>(13, 1)); }, fails(kCode, "13 axes, expected at most 12"));
}

TEST(Tensor, CopiesAViewIntoAlignedStorage) {
  std::vector<float> values{1, 2, 3};
  const Tensor tensor(TensorView(values, {3}));
  values[0] = 9;
  EXPECT_THAT(tensor.values<float>(), ElementsAre(1, 2, 3));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(tensor.data()) % 64, 0U);
  EXPECT_EQ(Tensor(TensorView()).size(), 0U);
}

TEST(Tensor, ChecksTypeAndCount) {
  const std::vector<float> values(3);
  EXPECT_THAT([&] { TensorView(values, {2, 2}); },
              fails(ErrorCode::InvalidArgument, "3 elements are given, expected 4"));
  EXPECT_THAT([&] { TensorView(values, {3}).values<double>(); },
              fails(ErrorCode::InvalidArgument, "float32 is read as float64"));
}

TEST(Tensor, ReportsASizeBeyondMemory) {
  EXPECT_THAT([] { Tensor(DataType::Float64, {INT64_MAX / 32}); }, fails(ErrorCode::OutOfMemory, "float64"));
}

}  // namespace
}  // namespace kaon
