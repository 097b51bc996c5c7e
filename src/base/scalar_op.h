// The operations of the scalar expression language, shared by the graph and the kernels.
//
// Operands have one type, except Select's condition. The result has that type too, except for Cast and the
// comparisons. Only Cast and Select take the 16-bit floats. Integer arithmetic wraps, and never traps.
#pragma once

#include <cstdint>
#include <string_view>

#include "kaon/data_type.h"

namespace kaon {

enum class ScalarOp : std::uint8_t {
  // Floats go to integers by truncation, saturating, NaN as 0; integers narrow by wrapping; bool is != 0.
  Cast,
  Neg,
  Abs,
  Sign,
  Not,  // logical on bool, bitwise on integers; so are And, Or and Xor

  // Floats only, from here to Softplus.
  Floor,
  Ceil,
  Round,  // ties to even
  Sqrt,
  Exp,
  Expm1,
  Log,
  Log1p,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Tanh,
  Asinh,
  Acosh,
  Atanh,
  Erf,
  Sigmoid,
  Gelu,  // x/2 * (1 + erf(x / sqrt 2))
  Elu,   // x < 0 ? expm1(x) : x
  Softplus,

  Add,
  Sub,
  Mul,
  Div,   // integers truncate, and x / 0 is 0
  Mod,   // has the sign of the divisor
  Fmod,  // has the sign of the dividend
  Pow,
  Min,  // b < a || isnan(b) ? b : a
  Max,  // a < b || isnan(b) ? b : a
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,

  Equal,
  Less,
  LessEqual,

  MulAdd,  // a * b + c with one rounding; float32 only
  Select,  // a ? b : c
};

constexpr int arity(ScalarOp op) {
  if (op >= ScalarOp::MulAdd) return 3;
  return op >= ScalarOp::Add ? 2 : 1;
}

constexpr bool is_comparison(ScalarOp op) { return op >= ScalarOp::Equal && op <= ScalarOp::LessEqual; }

// Whether `op` is defined on operands of `type`.
bool accepts(ScalarOp op, DataType type);

std::string_view name_of(ScalarOp op);

// How a reduction or a scatter combines values. Assign is for scatters: the last update wins.
enum class Combine : std::uint8_t { Assign, Sum, Product, Min, Max };

// What a softmax gives for a row that has no distribution.
enum class UndefinedRow : std::uint8_t {
  NaN,
  ZeroIfMasked,  // zeros if every score is -inf; NaN scores still give NaN
  Zero,
};

}  // namespace kaon
