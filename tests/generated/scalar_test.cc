// Each operation that generated code computes in place has the bits of the library's loop.
#include "standalone/scalar.h"

#include <gtest/gtest.h>

#include <random>
#include <utility>
#include <vector>

#include "kernels/loop.h"

namespace kaon::standalone {
namespace {

template <class T>
std::vector<Scalar<T>> samples() {
  using Bits = typename Scalar<T>::Bits;
  if (std::is_same_v<T, bool>) return {{0}, {1}};
  constexpr std::uint64_t kSign = std::uint64_t{1} << (8 * sizeof(T) - 1);
  // As floats: zero, subnormals, the least normal number, about 1, the largest, infinity and NaNs.
  std::vector<std::uint64_t> patterns{0,          1,          2,          0x7FFFFF,   0x800000,   0x3F800000,
                                      0x3F800001, 0x40400000, 0x7F7FFFFF, 0x7F800000, 0x7FC00000, kSign - 1};
  std::mt19937_64 random(sizeof(T));
  while (patterns.size() < 32) patterns.push_back(random());
  std::vector<Scalar<T>> values;
  for (const std::uint64_t bits : patterns)
    values.insert(values.end(), {{static_cast<Bits>(bits)}, {static_cast<Bits>(bits ^ kSign)}});
  return values;
}

// The sign and payload of a NaN are open.
template <class Result, class... Types>
void expect_loop_gives(ScalarOp op, Scalar<Result> ours, Scalar<Types>... arguments) {
  const DataType type = std::array{data_type_of<Types>()...}.back();
  static const kernels::Isa kIsa = kernels::choose_isa("");
  const std::array operands{kernels::LoopOperand{&arguments, 0, false}...};
  Scalar<Result> theirs{};
  find_loop(kIsa, op, type, data_type_of<Result>())(operands.data(), &theirs, 1, 1, 1);
  if (ours.bits == theirs.bits || (scalar_detail::is_nan(ours) && scalar_detail::is_nan(theirs))) return;
  ADD_FAILURE() << name_of(op) << " on " << name_of(type) << " gives " << +ours.bits << " for "
                << +theirs.bits;
}

template <ScalarOp kOp, class T>
void check_operation() {
  if constexpr (kOp != ScalarOp::Cast && is_inline(kOp, data_type_of<T>(), data_type_of<T>())) {
    if (!accepts(kOp, data_type_of<T>())) return;
    const std::vector<Scalar<T>> values = samples<T>();
    for (const Scalar<T> a : values) {
      if constexpr (arity(kOp) == 1) {
        expect_loop_gives(kOp, apply<kOp>(a), a);
      } else if constexpr (arity(kOp) == 2) {
        for (const Scalar<T> b : values) expect_loop_gives(kOp, apply<kOp>(a, b), a, b);
      } else {
        for (const Scalar<bool> yes : samples<bool>())
          expect_loop_gives(kOp, apply<kOp>(yes, a, values[1]), yes, a, values[1]);
      }
    }
  }
}

template <class To, class From>
void check_cast() {
  if constexpr (is_inline(ScalarOp::Cast, data_type_of<From>(), data_type_of<To>())) {
    for (const Scalar<From> x : samples<From>()) expect_loop_gives(ScalarOp::Cast, cast<To>(x), x);
  }
}

template <class T, class... All>
void check_type() {
  []<int... kOp>(std::integer_sequence<int, kOp...> /*all*/) {
    (check_operation<static_cast<ScalarOp>(kOp), T>(), ...);
  }(std::make_integer_sequence<int, static_cast<int>(ScalarOp::Select) + 1>());
  (check_cast<All, T>(), ...);
}

template <class... All>
void check_types() {
  (check_type<All, All...>(), ...);
}

TEST(Scalar, HasTheBitsOfTheVectorLoops) {
  check_types<float, double, bool, std::int8_t, std::uint16_t, std::int32_t, std::int64_t, std::uint64_t>();
}

}  // namespace
}  // namespace kaon::standalone
