#include "base/scalar_op.h"

#include <array>

#include "base/type_traits.h"

namespace kaon {

bool accepts(ScalarOp op, DataType type) {
  using enum ScalarOp;
  if (type == DataType::String) return op == Select;
  if (op == Cast || op == Select) return true;
  if (op == MulAdd) return type == DataType::Float32;
  if (is_half(type)) return false;
  if (op >= Floor && op <= Softplus) return is_floating(type);
  if (op == Not || op == And || op == Or || op == Xor) return !is_floating(type);
  if (op == ShiftLeft || op == ShiftRight) return is_integer(type);
  return type != DataType::Bool || op == Min || op == Max || is_comparison(op);
}

std::string_view name_of(ScalarOp op) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"Cast", "Neg",       "Abs",      "Sign",  "Not",   "Floor", "Ceil",      "Round",      "Sqrt",
       "Exp",  "Expm1",     "Log",      "Log1p", "Sin",   "Cos",   "Tan",       "Asin",       "Acos",
       "Atan", "Sinh",      "Cosh",     "Tanh",  "Asinh", "Acosh", "Atanh",     "Erf",        "Sigmoid",
       "Gelu", "Elu",       "Softplus", "Add",   "Sub",   "Mul",   "Div",       "Mod",        "Fmod",
       "Pow",  "Min",       "Max",      "And",   "Or",    "Xor",   "ShiftLeft", "ShiftRight", "Equal",
       "Less", "LessEqual", "MulAdd",   "Select"});
  static_assert(kNames.size() == static_cast<std::size_t>(ScalarOp::Select) + 1);
  return kNames[static_cast<std::size_t>(op)];
}

}  // namespace kaon
