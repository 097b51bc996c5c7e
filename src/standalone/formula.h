// A Map is printed as straight-line code over values of any type:
//
//   constexpr auto formula_0 = [](auto constant, auto x0) {
//     const auto t0 = x0 * constant(0.5F);
//     return apply<Tanh>(t0);
//   };
//
// On Scalars it computes an element. On Terms it records itself, for the library's vector loops.
#pragma once

#include <array>
#include <concepts>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <tuple>

#include "graph/expression.h"
#include "standalone/scalar.h"

namespace kaon::standalone {

struct Term {
  graph::Expression* expression;
  int entry;
};

Term record_operation(ScalarOp op, std::initializer_list<Term> arguments,
                      std::optional<DataType> cast_to = {});

template <ScalarOp kOp, std::same_as<Term>... Terms>
Term apply(Terms... arguments) {
  return record_operation(kOp, {arguments...});
}

template <class To>
Term cast(Term x) {
  return record_operation(ScalarOp::Cast, {x}, data_type_of<To>());
}

template <class T>
inline constexpr bool kIsScalar = false;
template <class T>
inline constexpr bool kIsScalar<Scalar<T>> = true;

template <class T>
concept Operand = std::same_as<T, Term> || kIsScalar<T>;

auto operator-(Operand auto x) { return apply<ScalarOp::Neg>(x); }
auto operator+(Operand auto a, Operand auto b) { return apply<ScalarOp::Add>(a, b); }
auto operator-(Operand auto a, Operand auto b) { return apply<ScalarOp::Sub>(a, b); }
auto operator*(Operand auto a, Operand auto b) { return apply<ScalarOp::Mul>(a, b); }
auto operator/(Operand auto a, Operand auto b) { return apply<ScalarOp::Div>(a, b); }
auto operator<(Operand auto a, Operand auto b) { return apply<ScalarOp::Less>(a, b); }
auto operator<=(Operand auto a, Operand auto b) { return apply<ScalarOp::LessEqual>(a, b); }

// A constant is given by its value, or by its bits where a compiler's flags could change the value.
struct ScalarConstant {
  template <class T>
  constexpr Scalar<T> operator()(T value) const {
    return std::bit_cast<Scalar<T>>(value);
  }
  template <class T>
  constexpr Scalar<T> operator()(Scalar<T> bits) const {
    return bits;
  }
};

template <class... Types, class Formula>
graph::Expression record(Formula formula) {
  graph::Expression expression;
  const auto constant = [&](auto given) {
    return [&]<class T>(Scalar<T> value) {
      return Term{&expression, expression.literal(&value, data_type_of<T>())};
    }(ScalarConstant()(given));
  };
  [[maybe_unused]] int position = 0;
  const std::array<Term, sizeof...(Types)> operands{
      Term{&expression, expression.operand(position++, data_type_of<Types>())}...};
  std::apply([&](auto... x) { formula(constant, x...); }, operands);
  return expression;
}

// Strides count elements.
template <class T>
struct Strided {
  std::byte* data;
  std::int64_t row_stride;
  std::int64_t column_stride;

  std::byte* at(std::int64_t row, std::int64_t column) const {
    return data + (row * row_stride + column * column_stride) * std::int64_t{sizeof(T)};
  }
  Scalar<T> load(std::int64_t row, std::int64_t column) const {
    Scalar<T> value{};
    std::memcpy(&value, at(row, column), sizeof value);
    return value;
  }
};

template <class Formula, class Result, class... Types>
[[gnu::always_inline]] inline void evaluate(Formula formula, std::int64_t rows, std::int64_t columns,
                                            Strided<Result> result, Strided<Types>... operands) {
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      const Scalar<Result> value = formula(ScalarConstant(), operands.load(row, column)...);
      std::memcpy(result.at(row, column), &value, sizeof value);
    }
  }
}

}  // namespace kaon::standalone
