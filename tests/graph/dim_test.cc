#include "graph/dim.h"

#include <gmock/gmock.h>

#include "base/fail.h"
#include "graph/interpreter.h"
#include "graph/symbols.h"

namespace kaon::graph {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Kind = Requirement::Kind;

class Sizes : public testing::Test {
 protected:
  void require_equal(const Dim& given, const Dim& expected) {
    symbols.require({Kind::Equal, given, expected, "it"});
  }

  Symbols symbols;
  Dim a = symbols.add();
  Dim b = symbols.add();
  Dim c = symbols.add();
};

TEST_F(Sizes, EqualValuesAreSpelledAlike) {
  const std::vector<std::pair<Dim, Dim>> cases{
      {(a + b) * (a - b), a * a - b * b},
      {floor_div((a + 1) * a * 16, a + 1), a * 16},
      {floor_div(a * 6 + b, 3), a * 2 + floor_div(b, 3)},
      {floor_div(a * 2 + 1, 4), floor_div(a, 2)},
      {floor_div(floor_div(a, 2), 3), floor_div(a, 6)},
      {ceil_div(ceil_div(a, 2), 2), ceil_div(a, 4)},
      {floor_div(a, a + 1), 0},
      {floor_div(a, 0), 0},
      {floor_div(-7, 2), -4},
      {floor_div(7, -2), -4},
      {ceil_div(7, -2), -3},
      {min(a, INT64_MAX), a},
      {max(a, INT64_MIN), a},
      {min(a, a + 1), a},
      {min(min(a, b), a), min(b, a)},
      {min(max(a, b), a), a},
      {min(floor_div(a, 2), a), floor_div(a, 2)},
      {max(max(a - 1, 0) - 1, 0), max(a - 2, 0)},
      {max(a - min(a, 1), 0), max(a - 1, 0)},
      {less(a, INT64_MAX), 1},
      {less(a, INT64_MIN), 0},
      {equal(a * b, -1), 0},
      {equal(a * 2, 1), 0},
      {equal(a, a), 1},
      {stretch(a, b), stretch(b, a)},
      {stretch(stretch(a, b), a), stretch(a, b)},
      {stretch(stretch(a, b), c), stretch(a, stretch(c, b))},
      {stretch(a, 5), 5},
      {stretch(1, a), a},
  };
  for (const auto& [left, right] : cases) {
    EXPECT_EQ(left, right);
    EXPECT_EQ(left.hash(), right.hash());
  }
}

TEST_F(Sizes, DivideExactlyOrNotAtAll) {
  EXPECT_EQ(exact_div((a + b) * (c + 2) * 6, (a + b) * 2), (c + 2) * 3);
  EXPECT_EQ(exact_div(0, a), Dim(0));
  EXPECT_EQ(exact_div(a * b + 1, a), std::nullopt);
  EXPECT_EQ(exact_div(a * 3, 2), std::nullopt);
  EXPECT_EQ(exact_div(a, 0), std::nullopt);
}

TEST_F(Sizes, Print) {
  EXPECT_EQ(text(Dims{a * 2 - min(b, 3) + 1, -a, 0}), "[2*s0 - min(3, s1) + 1, -s0, 0]");
}

TEST_F(Sizes, CompareValuesAtTheEndsOfInt64) {
  const Dim any = Dim::symbol(1, {INT64_MIN, INT64_MAX});
  for (const std::int64_t value : Integers{INT64_MIN, -1, 0, 5, INT64_MAX}) {
    EXPECT_EQ(value_of(less(any, 0), {5, value}), value < 0);
    EXPECT_EQ(value_of(less(a, any), {5, value}), 5 < value);
    EXPECT_EQ(value_of(equal(any, -1), {5, value}), value == -1);
    EXPECT_EQ(value_of(min(max(any, -a), a), {5, value}), std::clamp<std::int64_t>(value, -5, 5));
  }
  EXPECT_EQ(value_of(ceil_div(a, INT64_MAX), {5}), 1);
  EXPECT_THAT([&] { return a * INT64_MAX * 2; }, ThrowsMessage<Error>(HasSubstr("overflows")));
}

TEST_F(Sizes, SharedPartsDoNotBlowUp) {
  const auto nest = [&](Dim x, int levels) {
    for (int level = 0; level < levels; ++level) x = floor_div(x * x + c, x + 2);
    return x;
  };
  EXPECT_EQ(nest(a, 100), nest(a, 100));
  require_equal(b, a);
  EXPECT_EQ(symbols.simplify(nest(b, 100)), nest(a, 100));
  EXPECT_LT(text(nest(a, 100)).size(), 10'000U);
  EXPECT_THAT([&] { nest(a, 1000); }, ThrowsMessage<Error>(HasSubstr("nested more than")));

  Dim power = a + b + c;
  for (int level = 0; level < 100; ++level) power = power * power;
  EXPECT_LE(power.terms().size(), 64U);
}

TEST_F(Sizes, EqualitiesReplaceTheLaterSymbol) {
  require_equal(a * 2, b * 2);
  require_equal(b + 3, c);
  EXPECT_EQ(symbols.simplify(Dims{a, b, c, stretch(a, b)}), (Dims{a, a, a + 3, a}));
  EXPECT_EQ(symbols.requirements().size(), 2U);
}

TEST_F(Sizes, AnEarlierSymbolIsNeverReplacedByALaterOne) {
  require_equal(a, b * 2);
  EXPECT_EQ(symbols.simplify(Dims{a, b}), (Dims{a, b}));
}

TEST_F(Sizes, ALateTestSaysNothingOfEarlierSymbols) {
  require_equal(a + c, b + c);
  EXPECT_EQ(symbols.simplify(b), b);
}

TEST_F(Sizes, WhatTwoEqualitiesImplyIsTestedEarly) {
  require_equal(c, a);
  require_equal(c, b);
  EXPECT_EQ(symbols.simplify(b), a);
  EXPECT_TRUE(symbols.is_required(Kind::Equal, a, b));
}

TEST_F(Sizes, AReplacedAtomOutlivesChangesInsideIt) {
  require_equal(floor_div(c, 2), a);
  require_equal(c, b);
  EXPECT_EQ(symbols.simplify(Dims{floor_div(b, 2), floor_div(c, 2)}), (Dims{a, a}));
}

TEST_F(Sizes, LongChainsOfEqualitiesNeedNoDeepStack) {
  Dims chain{c};
  while (chain.size() < 20'000) chain.push_back(symbols.add());
  for (std::size_t index = chain.size() - 1; index > 0; --index)
    require_equal(chain[index], chain[index - 1]);
  EXPECT_EQ(symbols.simplify(chain), Dims(chain.size(), c));
}

TEST_F(Sizes, ImpossibleRequirementsThrow) {
  const std::vector<std::pair<Requirement, const char*>> cases{
      {{Kind::Equal, 5, 7, "it"}, "it is 5, expected 7"},
      {{Kind::Equal, a + 1, a, "it"}, "it is s0 + 1, expected s0"},
      {{Kind::AtMost, 8, 7, "it"}, "it is 8, expected at most 7"},
      {{Kind::AtMost, 0, -2, "it", Requirement::Wording::Expected}, "it is -2, expected at least 0"},
      {{Kind::Broadcastable, 5, 7, "it"}, "it is 5, expected 1 or 7"},
  };
  for (const auto& row : cases)
    EXPECT_THAT([&] { symbols.require(row.first); }, ThrowsMessage<Error>(row.second));
}

}  // namespace
}  // namespace kaon::graph
