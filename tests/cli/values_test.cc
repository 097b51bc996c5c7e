#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <vector>

#include "data/summary.h"
#include "formats/elements.h"
#include "kaon/agreement.h"
#include "kaon/error.h"

namespace kaon::cli {
namespace {

using testing::ElementsAre;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <class To, class From>
To convert(From value) {
  To result{};
  convert_elements({&value, {}}, data_type_of<To>(), &result);
  return result;
}

template <class T = float>
Tensor row(const std::vector<T>& values) {
  return Tensor(TensorView(values, {static_cast<std::int64_t>(values.size())}));
}

TEST(Convert, KeepsIntegersAtTheLimitsOfAType) {
  EXPECT_EQ(convert<std::int8_t>(std::int64_t{-128}), -128);
  EXPECT_EQ(convert<std::uint8_t>(255.0), 255);
  EXPECT_EQ(convert<std::int64_t>(-0x1p63), std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(convert<std::uint64_t>(0x1p63F), std::uint64_t{1} << 63U);
  EXPECT_EQ(convert<float>(16777216), 0x1p24F);
  EXPECT_TRUE(convert<bool>(1.0F));
}

TEST(Convert, RefusesToChangeAnInteger) {
  EXPECT_THROW(convert<std::int8_t>(128), Error);
  EXPECT_THROW(convert<std::uint64_t>(-1), Error);
  EXPECT_THROW(convert<std::int64_t>(std::uint64_t{1} << 63U), Error);
  EXPECT_THROW(convert<std::int64_t>(0x1p63), Error);
  EXPECT_THROW(convert<std::int32_t>(0.5), Error);
  EXPECT_THROW(convert<std::int32_t>(kNan), Error);
  EXPECT_THROW(convert<std::int32_t>(-kInfinity), Error);
  EXPECT_THROW(convert<bool>(2), Error);
  EXPECT_THROW(convert<float>(16777217), Error);
  EXPECT_THROW(convert<double>(std::numeric_limits<std::int64_t>::max()), Error);
  EXPECT_THROW(convert<Float16>(2049), Error);
}

TEST(Convert, RoundsFloatsOnceAndRefusesOverflow) {
  EXPECT_EQ(convert<float>(0.1), 0.1F);
  // By way of a float, this would land on a tie and round down.
  EXPECT_EQ(static_cast<float>(convert<Float16>(1 + 0x1p-11 + 0x1p-40)), 1 + 0x1p-10F);
  EXPECT_EQ(convert<float>(static_cast<double>(kInfinity)), kInfinity);
  EXPECT_TRUE(std::isnan(convert<double>(kNan)));
  EXPECT_THROW(convert<float>(1e300), Error);
  EXPECT_THROW(convert<Float16>(1e5F), Error);
}

TEST(Agreement, ErrorIsRelativeToTheExpectedRms) {
  const Difference difference = compare(row({3, 4.5}), row({3, 4}));
  EXPECT_DOUBLE_EQ(difference.error, 0.1);
  EXPECT_EQ(difference.largest, 0.5);
  EXPECT_TRUE(difference.within(0.11));
  EXPECT_FALSE(difference.within(0.09));
}

TEST(Agreement, SmallOutputsAreMeasuredAgainstAFloor) {
  EXPECT_DOUBLE_EQ(compare(row<double>({1e-6}), row<double>({0})).error, 1e-4);
}

TEST(Agreement, HugeValuesDoNotOverflow) {
  EXPECT_DOUBLE_EQ(compare(row<double>({2e300}), row<double>({1e300})).error, 1);
}

TEST(Agreement, NonFiniteValuesMatchInPlaceAndHideNothing) {
  EXPECT_TRUE(compare(row({kNan, kInfinity, 1}), row({kNan, kInfinity, 1})).within(0));
  EXPECT_DOUBLE_EQ(compare(row({kNan, kInfinity, 2}), row({kNan, kInfinity, 1})).error, 1);
  EXPECT_EQ(compare(row({kNan, 1}), row({1, kNan})).fault, "nan at [0], expected 1 (2 of 2 elements)");
  EXPECT_FALSE(compare(row({kInfinity}), row({-kInfinity})).within(1e9));
}

TEST(Agreement, IntegersTypesAndShapesAreExact) {
  const std::vector<std::int64_t> ours{0, 0, 0, (std::int64_t{1} << 60U) + 1, 0, 0};
  const std::vector<std::int64_t> theirs{0, 0, 0, std::int64_t{1} << 60U, 0, 0};
  EXPECT_THAT(compare({ours, {2, 3}}, {theirs, {2, 3}}).fault, testing::HasSubstr("at [1, 0]"));
  EXPECT_EQ(compare({ours, {2, 3}}, {ours, {3, 2}}).fault, "int64 [2, 3], expected int64 [3, 2]");
  EXPECT_EQ(compare(row({1}), row<double>({1})).fault, "float32 [1], expected float64 [1]");
  EXPECT_TRUE(compare(row({}), row({})).within(0));
}

TEST(Agreement, ToleranceFollowsPrecision) {
  EXPECT_EQ(default_tolerance(DataType::Float32), 1e-4);
  EXPECT_EQ(default_tolerance(DataType::Float16), 1e-2);
  EXPECT_EQ(default_tolerance(DataType::BFloat16), 1e-2);
  EXPECT_EQ(default_tolerance(DataType::Int8), 3e-2);
}

TEST(Summary, GivesTypeShapeRangeAndFirstValues) {
  EXPECT_THAT(summarise(row({kNan, 2.5, -1, 0, 7})),
              ElementsAre("float32", "[5]", "-1 to 7, 1 NaN", "nan 2.5 -1 0 ..."));
  EXPECT_THAT(summarise(row<std::int8_t>({65})), ElementsAre("int8", "[1]", "65 to 65", "65"));
  EXPECT_THAT(summarise(row({})), ElementsAre("float32", "[0]", "empty", ""));
}

}  // namespace
}  // namespace kaon::cli
