#include "gpu/formula.h"

#include <algorithm>
#include <bit>
#include <cctype>

#include "base/fail.h"
#include "base/type_traits.h"

namespace kaon::gpu {
namespace {

using Entry = graph::Expression::Entry;

bool is_signed(DataType type) { return held_as(type)[0] == 'i'; }
int bits_of(DataType type) { return 8 * static_cast<int>(size_of(type)); }

// An integer as its type would store it.
std::string wrapped(const std::string& value, DataType type) {
  if (!is_integer(type) || bits_of(type) >= 32) return value;
  const int spare = 32 - bits_of(type);
  return text('(', held_as(type), "(uint(", value, ") << ", spare, ") >> ", spare, ')');
}

std::string from_bits(std::uint64_t bits, DataType type) {
  const std::string word = text("0x", std::hex, bits, size_of(type) == 8 ? "ul" : "u");
  switch (type) {
    case DataType::Float32: return text("uintBitsToFloat(", word, ')');
    case DataType::Float64: return text("bits_to_double(", word, ')');
    case DataType::Float16: return text("half_to_float(", word, ')');
    case DataType::BFloat16: return text("uintBitsToFloat(", word, " << 16)");
    default: return wrapped(text(held_as(type), '(', word, ')'), type);
  }
}

std::string lowest(DataType type) {
  return from_bits(is_signed(type) ? std::uint64_t{1} << (bits_of(type) - 1) : 0, type);
}

std::string highest(DataType type) {
  return from_bits(
      type == DataType::Bool ? 1 : UINT64_MAX >> (64 - bits_of(type) + (is_signed(type) ? 1 : 0)), type);
}

std::string cast(const std::string& x, DataType from, DataType to) {
  const std::string_view source = held_as(from);
  std::string converted = text(held_as(to), '(', x, ')');
  if (to == DataType::Bool) return text("uint(!(", x, " == ", source, "(0)))");
  if (to == DataType::Float16) return text("half_to_float(float_to_half(", converted, "))");
  if (to == DataType::BFloat16) return text("uintBitsToFloat(float_to_bfloat(", converted, ") << 16)");
  if (!is_floating(from) || is_floating(to)) return wrapped(converted, to);
  return text("is_nan(", x, ") ? ", held_as(to), "(0) : ", x, " <= ", source, '(', lowest(to), ") ? ",
              lowest(to), " : ", x, " >= ", source, '(', highest(to), ") ? ", highest(to), " : ", converted);
}

// "scalar_less_equal"
std::string function_of(ScalarOp op) {
  std::string name = "scalar";
  for (const char letter : name_of(op)) {
    if (std::isupper(letter) != 0) name += '_';
    name += static_cast<char>(std::tolower(letter));
  }
  return name;
}

std::string print_operation(const Entry& entry, DataType operand_type) {
  const auto argument = [&](int i) { return text('e', entry.arguments[i]); };
  if (entry.op == ScalarOp::Cast) return cast(argument(0), operand_type, entry.type);
  if (entry.op == ScalarOp::Select) return text(argument(0), " != 0u ? ", argument(1), " : ", argument(2));
  if (entry.op == ScalarOp::Not && entry.type == DataType::Bool) return text(argument(0), " ^ 1u");
  std::string call = text(function_of(entry.op), '(', argument(0));
  for (int i = 1; i < arity(entry.op); ++i) call += ", " + argument(i);
  if (entry.op == ScalarOp::ShiftLeft || entry.op == ScalarOp::ShiftRight)
    call += text(", ", bits_of(entry.type));
  return wrapped(call + ')', entry.type);
}

}  // namespace

std::string_view held_as(DataType type) {
  using enum DataType;
  if (is_floating(type)) return type == Float64 ? "double" : "float";
  if (type == Int64 || type == UInt64) return type == Int64 ? "i64" : "u64";
  return type == Int8 || type == Int16 || type == Int32 ? "int" : "uint";
}

std::string literal(float value) { return from_bits(std::bit_cast<std::uint32_t>(value), DataType::Float32); }

std::string print_formula(const graph::Expression& expression, std::span<const std::string> operands) {
  const std::vector<Entry>& entries = expression.entries();
  std::string body;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    body += text("  ", held_as(entry.type), " e", i, " = ");
    switch (entry.kind) {
      case Entry::Kind::Operand: body += operands[entry.arguments[0]]; break;
      case Entry::Kind::Literal: body += from_bits(entry.bits, entry.type); break;
      case Entry::Kind::Operation: body += print_operation(entry, entries[entry.arguments[0]].type); break;
    }
    body += ";\n";
  }
  return text(body, "  return e", entries.size() - 1, ";\n");
}

std::string_view obstacle_in(const graph::Expression& expression) {
  using enum ScalarOp;
  for (const Entry& entry : expression.entries()) {
    if (entry.kind != Entry::Kind::Operation) continue;
    const DataType from = expression.entries()[entry.arguments[0]].type;
    const bool is_function =
        (entry.op >= Exp && entry.op <= Softplus) || (entry.op >= Mod && entry.op <= Pow);
    if (is_function && from == DataType::Float64) return "the GPU's elementary functions are float32 only";
    const bool outgrows_float = from == DataType::Float64 ||
                                (entry.type == DataType::BFloat16 && is_integer(from) && size_of(from) >= 4);
    if (entry.op == Cast && is_half(entry.type) && outgrows_float)
      return "the GPU would round this cast twice";
  }
  return {};
}

bool uses_float64(const graph::Expression& expression) {
  return std::ranges::count(expression.entries(), DataType::Float64, &Entry::type) > 0;
}

std::string print_combination(Combine combine, DataType type) {
  if (combine == Combine::Assign) return "(b)";
  if (combine == Combine::Max || (combine == Combine::Sum && type == DataType::Bool))
    return "scalar_max(a, b)";
  if (combine == Combine::Min) return "scalar_min(a, b)";
  return combine == Combine::Sum ? "scalar_add(a, b)" : "scalar_mul(a, b)";
}

std::string print_identity(Combine combine, DataType type) {
  if (combine == Combine::Sum || combine == Combine::Product)
    return text(held_as(type), '(', combine == Combine::Product, ')');
  if (!is_floating(type)) return combine == Combine::Min ? highest(type) : lowest(type);
  return text(held_as(type), combine == Combine::Min ? "(POSITIVE_INFINITY)" : "(NEGATIVE_INFINITY)");
}

}  // namespace kaon::gpu
