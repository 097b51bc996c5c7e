// What the loops compute: worked cases, and the vector loops against the portable ones.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "base/type_traits.h"
#include "kaon/error.h"
#include "kernels/loop_cases.h"
#include "kernels/loop_finders.h"

namespace kaon::kernels {
namespace {

using enum ScalarOp;
using enum DataType;

constexpr long double kInfinity = std::numeric_limits<long double>::infinity();
constexpr long double kNaN = std::numeric_limits<long double>::quiet_NaN();

struct Example {
  ScalarOp op;
  DataType type;
  std::vector<long double> operands;
  long double expected;
};

void expect_value(const LoopCase& loop, const std::vector<long double>& values, long double expected) {
  std::vector<Elements> operands;
  operands.reserve(values.size());
  for (const long double value : values) {
    operands.push_back(elements_of(loop.operand_type(operands.size()), {value}));
  }
  for (const Isa isa : available_isas()) {
    const long double result = run_loop(loop.find(isa), loop.result, operands).number(0);
    EXPECT_PRED2(identical, result, expected)
        << loop.name(isa) << " of " << values[0] << ", " << values.back();
  }
}

void expect_examples(const std::vector<Example>& examples) {
  for (const auto& [op, type, operands, expected] : examples) {
    expect_value({op, type, is_comparison(op) ? Bool : type}, operands, expected);
  }
}

TEST(LoopValues, SignedIntegersWrapAndNeverTrap) {
  for (const DataType type : {Int8, Int16, Int32, Int64}) {
    const long double bits = 8.0L * size_of(type);
    const long double lowest = -std::exp2(bits - 1);
    const long double highest = -lowest - 1;
    expect_examples({
        {Neg, type, {lowest}, lowest},
        {Abs, type, {lowest}, lowest},
        {Abs, type, {-3}, 3},
        {Sign, type, {-3}, -1},
        {Sign, type, {0}, 0},
        {Not, type, {5}, -6},
        {Add, type, {highest, 1}, lowest},
        {Sub, type, {lowest, 1}, highest},
        {Mul, type, {highest, 2}, -2},
        {Div, type, {-7, 2}, -3},
        {Div, type, {7, 0}, 0},
        {Div, type, {lowest, -1}, lowest},
        {Mod, type, {-7, 3}, 2},
        {Mod, type, {7, -3}, -2},
        {Mod, type, {6, -3}, 0},
        {Mod, type, {7, 0}, 0},
        {Mod, type, {lowest, -1}, 0},
        {Fmod, type, {-7, 3}, -1},
        {Fmod, type, {7, 0}, 0},
        {Fmod, type, {lowest, -1}, 0},
        {Pow, type, {-3, 3}, -27},
        {Pow, type, {0, 0}, 1},
        {Pow, type, {2, bits}, 0},
        {Pow, type, {2, -1}, 0},
        {Pow, type, {0, -1}, 0},
        {Pow, type, {-1, -3}, -1},
        {Pow, type, {-1, lowest}, 1},
        {Min, type, {-1, 1}, -1},
        {Max, type, {-1, 1}, 1},
        {And, type, {-2, 7}, 6},
        {Or, type, {-4, 1}, -3},
        {Xor, type, {6, 3}, 5},
        {ShiftLeft, type, {-3, 2}, -12},
        {ShiftLeft, type, {1, bits - 1}, lowest},
        {ShiftLeft, type, {1, bits}, 0},
        {ShiftLeft, type, {1, -1}, 0},
        {ShiftRight, type, {-7, 1}, -4},
        {ShiftRight, type, {-7, bits}, -1},
        {ShiftRight, type, {7, -1}, 0},
        {Less, type, {-1, 1}, 1},
        {Less, type, {1, 1}, 0},
        {LessEqual, type, {1, 1}, 1},
        {Equal, type, {lowest, 0}, 0},
        {Select, type, {1, lowest, 2}, lowest},
    });
  }
}

TEST(LoopValues, UnsignedIntegersHaveNoSign) {
  for (const DataType type : {UInt8, UInt16, UInt32, UInt64}) {
    const long double bits = 8.0L * size_of(type);
    const long double highest = std::exp2(bits) - 1;
    expect_examples({
        {Neg, type, {1}, highest},
        {Abs, type, {highest}, highest},
        {Sign, type, {highest}, 1},
        {Mul, type, {highest, highest}, 1},
        {Div, type, {7, highest}, 0},
        {Mod, type, {7, highest}, 7},
        {Less, type, {1, highest}, 1},
        {ShiftRight, type, {highest, bits - 1}, 1},
        {ShiftRight, type, {highest, bits}, 0},
    });
  }
}

TEST(LoopValues, Floats) {
  for (const DataType type : {Float32, Float64}) {
    expect_examples({
        {Neg, type, {0}, -0.0},
        {Abs, type, {-0.0}, 0},
        {Sign, type, {-0.25}, -1},
        {Sign, type, {0}, 0},
        {Sign, type, {kNaN}, kNaN},
        {Add, type, {1.5, 2}, 3.5},
        {Sub, type, {1.5, 2}, -0.5},
        {Mul, type, {1.5, -2}, -3},
        {Div, type, {-1, 0}, -kInfinity},
        {Mod, type, {-7.5, 2}, 0.5},
        {Mod, type, {4, -2}, -0.0},
        {Mod, type, {1, 0}, kNaN},
        {Fmod, type, {-7.5, 2}, -1.5},
        {Min, type, {kNaN, 1}, kNaN},
        {Min, type, {1, kNaN}, kNaN},
        {Max, type, {kNaN, 1}, kNaN},
        {Max, type, {1, kNaN}, kNaN},
        {Max, type, {-0.0, 0}, -0.0},
        {Min, type, {0, -0.0}, 0},
        {Equal, type, {0, -0.0}, 1},
        {Equal, type, {kNaN, kNaN}, 0},
        {LessEqual, type, {kNaN, 1}, 0},
        {Select, type, {0, kNaN, -0.0}, -0.0},
    });
  }
}

TEST(LoopValues, MulAddRoundsOnce) {
  expect_examples({{MulAdd, Float32, {1 + 0x1p-13, 1 - 0x1p-13, -1}, -0x1p-26}});
}

TEST(LoopValues, Bools) {
  expect_examples({
      {Not, Bool, {1}, 0},
      {Not, Bool, {0}, 1},
      {And, Bool, {1, 0}, 0},
      {Or, Bool, {1, 0}, 1},
      {Xor, Bool, {1, 1}, 0},
      {Less, Bool, {0, 1}, 1},
  });
}

TEST(LoopValues, CastsSaturateWrapAndRoundOnce) {
  const auto expect_cast = [](DataType from, long double value, DataType to, long double expected) {
    expect_value({Cast, from, to}, {value}, expected);
  };
  for (const DataType from : {Float32, Float64, DataType::BFloat16}) {
    expect_cast(from, -2.75, Int32, -2);
    expect_cast(from, 0x1p31, Int32, 0x1p31L - 1);
    expect_cast(from, 0x1p63, Int64, 0x1p63L - 1);
    expect_cast(from, 0x1p63, UInt64, 0x1p63);
    expect_cast(from, -kInfinity, Int64, -0x1p63);
    expect_cast(from, 300, UInt8, 255);
    expect_cast(from, -1, UInt8, 0);
    expect_cast(from, kNaN, Int64, 0);
    expect_cast(from, kNaN, Bool, 1);
    expect_cast(from, -0.0, Bool, 0);
    expect_cast(from, 0x1p16, DataType::Float16, kInfinity);
  }
  expect_cast(Int64, 300, Int8, 44);
  expect_cast(Int8, -1, UInt64, 0x1p64L - 1);
  expect_cast(Int64, 0x1p32, Bool, 1);
  // Each lies just past a tie, which rounding in two steps would break the other way.
  expect_cast(Float64, 1 + 0x1p-11 + 0x1p-40, DataType::Float16, 1 + 0x1p-10);
  expect_cast(Int32, 0x1p30L + 0x1p22L + 1, DataType::BFloat16, 0x1p30 + 0x1p23);
  expect_cast(Int64, -(0x1p60L + 0x1p52L + 1), DataType::BFloat16, -(0x1p60 + 0x1p53));
  expect_cast(Int64, 0x1p60L + 0x1p36L + 1, Float32, 0x1p60 + 0x1p37);
}

void expect_like_portable(const LoopCase& loop, const std::vector<Elements>& operands) {
  const Loop portable = loop.op == Cast ? find_portable_cast(loop.type, loop.result)
                                        : find_portable_operation(loop.op, loop.type);
  const Elements expected = run_loop(portable, loop.result, operands);
  for (const Isa isa : available_isas()) {
    const std::size_t index = first_difference(run_loop(loop.find(isa), loop.result, operands), expected);
    EXPECT_EQ(index, expected.size()) << loop.name(isa) << " of " << operands[0].number(index);
  }
}

TEST(LoopValues, VectorLoopsMatchPortableOnes) {
  for (const LoopCase& loop : every_loop()) {
    const bool approximate = (loop.op >= Exp && loop.op <= Softplus) || loop.op == Pow;
    if (!approximate && arity(loop.op) < 3) expect_like_portable(loop, random_operands(loop, 5000));
  }
}

TEST(LoopValues, EveryHalfAndEveryTieBetweenHalves) {
  std::vector<std::uint16_t> patterns(1 << 16);
  std::iota(patterns.begin(), patterns.end(), 0);
  for (const DataType type : {DataType::Float16, DataType::BFloat16}) {
    const Elements halves{type, Elements::of(patterns).bytes};
    expect_like_portable({Cast, type, Float32}, {halves});
    std::vector<float> singles;
    for (std::size_t i = 0; i + 1 < halves.size(); ++i) {
      const auto tie = static_cast<float>((halves.number(i) + halves.number(i + 1)) / 2);
      singles.insert(singles.end(), {static_cast<float>(halves.number(i)), std::nextafter(tie, 0.0F), tie,
                                     std::nextafter(tie, 2 * tie)});
    }
    expect_like_portable({Cast, Float32, type}, {Elements::of(singles)});
  }
}

TEST(LoopValues, RefusesAnOperationOnTheWrongType) {
  EXPECT_THROW(find_loop(Isa::Scalar, Exp, Int32, Int32), Error);
}

}  // namespace
}  // namespace kaon::kernels
