// Holds each function to the bound that docs/maths.md states, against the C library in long double.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <string>

#include "kernels/loop_support.h"

namespace kaon::kernels {
namespace {

using Exact = long double;
using enum ScalarOp;

struct Function {
  ScalarOp op;
  double float_ulps, double_ulps;
  Exact (*reference)(Exact);
};

Exact exact_gelu(Exact x) { return x / 2 * erfcl(-x / std::numbers::sqrt2_v<Exact>); }

constexpr auto kFunctions = std::to_array<Function>({
    {Floor, 0, 0, floorl},
    {Ceil, 0, 0, ceill},
    {Round, 0, 0, nearbyintl},
    {Sqrt, 0.501, 0.501, sqrtl},
    {Exp, 1.5, 1.5, expl},
    {Expm1, 2, 2.5, expm1l},
    {Log, 1.5, 1, logl},
    {Log1p, 2, 1, log1pl},
    {Sin, 2, 1.5, sinl},
    {Cos, 2, 1.5, cosl},
    {Tan, 4, 4, tanl},
    {Asin, 0.501, 4, asinl},
    {Acos, 0.501, 4, acosl},
    {Atan, 2, 2.5, atanl},
    {Sinh, 0.501, 3, sinhl},
    {Cosh, 0.501, 2, coshl},
    {Tanh, 3, 3, tanhl},
    {Asinh, 0.501, 2, asinhl},
    {Acosh, 0.501, 2.5, acoshl},
    {Atanh, 0.501, 2, atanhl},
    {Erf, 3, 4, erfl},
    {Sigmoid, 3, 3, [](Exact x) { return 1 / (1 + expl(-x)); }},
    {Gelu, 2.5, 10, exact_gelu},
    {Elu, 1.5, 1.5, [](Exact x) { return x < 0 ? expm1l(x) : x; }},
    {Softplus, 3, 2, [](Exact x) { return fmaxl(x, 0) + log1pl(expl(-fabsl(x))); }},
});

// The error in units of the last place of `scale`. A wrong sign, infinity or NaN is infinitely wrong.
template <class T>
double ulps(T value, Exact exact, Exact scale) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (!std::isfinite(rounded) || !std::isfinite(scale) || exact == 0) {
    return identical(value, rounded) ? 0 : Limits::infinity();
  }
  if (std::isnan(value) || std::signbit(value) != std::signbit(rounded)) return Limits::infinity();
  const int exponent = std::max(std::ilogb(scale), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(value - exact), Limits::digits - 1 - exponent));
}

template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values;
  for (const T size :
       std::initializer_list<T>{0, Limits::denorm_min(), Limits::min(), 0.5, 1, 1.5, 2, 2.5, 3, 64, 65,
                                0x1p23 + 1, 0x1p24, Limits::max(), Limits::infinity()}) {
    values.insert(values.end(), {size, -size});
  }
  values.push_back(Limits::quiet_NaN());
  return values;
}

template <class T>
std::vector<T> sweep() {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr Bits kSteps = 8191;
  std::vector<T> values = special_values<T>();
  for (Bits step = 0; step < kSteps; ++step) {
    values.push_back(std::bit_cast<T>(step * (std::numeric_limits<Bits>::max() / kSteps)));
    const Exact fraction = 2 * (step + 0.3L) / kSteps - 1;
    for (const Exact range : {1, 7, 110, 750, 70'000}) values.push_back(static_cast<T>(fraction * range));
  }
  // Where digits cancel, and where results leave the range.
  std::vector<Exact> edges = {1, logl(std::numeric_limits<T>::max()),
                              logl(2.0L * std::numeric_limits<T>::max()), ldexpl(6381956970095103, 797)};
  for (int turn = 1; turn < 50'000; turn += 1 + turn / 50)
    edges.push_back(turn * std::numbers::pi_v<Exact> / 2);
  for (const Exact edge : edges) {
    const auto near = static_cast<T>(edge);
    for (const T size : {std::nextafter(near, T{0}), near, std::nextafter(near, 2 * near)}) {
      values.insert(values.end(), {size, -size});
    }
  }
  return values;
}

// The weakest instruction set's result, once the others are seen to match it.
Elements run_everywhere(ScalarOp op, const std::vector<Elements>& operands) {
  const DataType type = operands[0].type;
  Elements result = run_loop(find_loop(Isa::Scalar, op, type, type), type, operands);
  for (const Isa isa : available_isas()) {
    const std::size_t index =
        first_difference(run_loop(find_loop(isa, op, type, type), type, operands), result);
    EXPECT_EQ(index, result.size()) << name_of(isa) << " differs at " << operands[0].number(index);
  }
  return result;
}

template <class T>
void expect_within(const Function& function, double bound) {
  const std::vector<T> inputs = sweep<T>();
  const Elements results = run_everywhere(function.op, {Elements::of(inputs)});
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Exact exact = function.reference(inputs[i]);
    // The float32 Gelu's error is in proportion to x, as that of the defining formula is.
    const Exact scale = function.op == Gelu && sizeof(T) == 4 ? inputs[i] : exact;
    ASSERT_LE(ulps(results.at<T>(i), exact, scale), bound) << "at " << std::hexfloat << inputs[i];
  }
}

class MathAccuracy : public testing::TestWithParam<Function> {};

TEST_P(MathAccuracy, Float32) { expect_within<float>(GetParam(), GetParam().float_ulps); }
TEST_P(MathAccuracy, Float64) { expect_within<double>(GetParam(), GetParam().double_ulps); }

INSTANTIATE_TEST_SUITE_P(, MathAccuracy, testing::ValuesIn(kFunctions),
                         [](const auto& info) { return std::string(name_of(info.param.op)); });

template <class T>
void expect_powers_within(double bound) {
  std::vector<T> bases;
  std::vector<T> exponents;
  const auto add = [&](Exact base, Exact exponent) {
    bases.push_back(static_cast<T>(base));
    exponents.push_back(static_cast<T>(exponent));
  };
  for (const T base : special_values<T>()) {
    for (const T exponent : special_values<T>()) add(base, exponent);
  }
  std::mt19937_64 random(1);
  std::uniform_real_distribution<Exact> unit(-1, 1);
  for (const T base : sweep<T>()) {
    add(base, std::round(70 * unit(random)));
    // Results all over the range, and a little beyond.
    add(std::abs(base), unit(random) * 1.2L * std::numeric_limits<T>::max_exponent / log2l(std::abs(base)));
  }
  const Elements results = run_everywhere(Pow, {Elements::of(bases), Elements::of(exponents)});
  for (std::size_t i = 0; i < bases.size(); ++i) {
    const Exact exact = powl(bases[i], exponents[i]);
    ASSERT_LE(ulps(results.at<T>(i), exact, exact), bound)
        << std::hexfloat << bases[i] << " ^ " << exponents[i];
  }
}

TEST(MathPower, Float32) { expect_powers_within<float>(0.51); }
TEST(MathPower, Float64) { expect_powers_within<double>(2); }

template <class T>
void expect_whole_powers_exact() {
  for (int base = -12; base <= 12; ++base) {
    T power = 1;
    for (int exponent = 0; exponent <= 6; ++exponent, power *= static_cast<T>(base)) {
      const Elements result =
          run_everywhere(Pow, {Elements::of<T>({T(base)}), Elements::of<T>({T(exponent)})});
      EXPECT_EQ(result.at<T>(0), power);
    }
  }
}

TEST(MathPower, WholePowersAreExact) {
  expect_whole_powers_exact<float>();
  expect_whole_powers_exact<double>();
}

}  // namespace
}  // namespace kaon::kernels
