#include "codegen/formulas.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "base/fail.h"
#include "codegen/reflection.h"
#include "codegen/spelling.h"
#include "codegen/text.h"
#include "standalone/scalar.h"

namespace kaon::codegen {
namespace {

using Entry = graph::Expression::Entry;

// Empty for an operation that is spelled by its name.
std::string_view sign_of(ScalarOp op) {
  switch (op) {
    case ScalarOp::Neg: return "-";
    case ScalarOp::Add: return " + ";
    case ScalarOp::Sub: return " - ";
    case ScalarOp::Mul: return " * ";
    case ScalarOp::Div: return " / ";
    case ScalarOp::Less: return " < ";
    case ScalarOp::LessEqual: return " <= ";
    default: return "";
  }
}

std::string spell_literal(const Entry& literal) {
  const std::string element = spell_element(literal.type);
  const auto as_bits = [&](const std::string& value) {
    return text("Scalar<", element, ">{", spell_bits(literal.bits), "} /* ", value, " */");
  };
  return visit_type(literal.type, [&]<class T>(T value) -> std::string {
    std::memcpy(static_cast<void*>(&value), &literal.bits, sizeof value);
    if constexpr (std::is_same_v<T, bool>) {
      return value ? "true" : "false";
    } else if constexpr (std::is_unsigned_v<T>) {
      return text(element, "{", +value, "U}");
    } else if constexpr (std::is_integral_v<T>) {
      return text(element, "{", spell_integer(value), "}");
    } else if constexpr (std::is_same_v<T, float>) {
      return spell_float(value).value_or(as_bits(shortest(value)));
    } else if constexpr (std::is_same_v<T, double>) {
      return as_bits(shortest(value));
    } else {
      return as_bits(shortest(static_cast<float>(value)));
    }
  });
}

std::string spell_operation(const Entry& entry, std::span<const std::string> values) {
  const auto arguments = std::span(entry.arguments).first(arity(entry.op));
  const auto value_of = [&](int argument) { return values[argument]; };
  if (const std::string_view sign = sign_of(entry.op); !sign.empty())
    return text(arguments.size() == 1 ? sign : "", join(arguments, value_of, sign));
  const std::string function = entry.op == ScalarOp::Cast ? text("cast<", spell_element(entry.type))
                                                          : text("apply<", bare_name(entry.op));
  return text(function, ">(", join(arguments, value_of), ")");
}

// By position. One that the formula does not read has no type.
std::vector<std::optional<DataType>> operand_types(const graph::Expression& expression) {
  std::vector<std::optional<DataType>> types;
  for (const Entry& entry : expression.entries()) {
    if (entry.kind != Entry::Kind::Operand) continue;
    types.resize(std::max<std::size_t>(types.size(), entry.arguments[0] + 1));
    types[entry.arguments[0]] = entry.type;
  }
  return types;
}

std::string define(const graph::Expression& expression) {
  const std::vector<Entry>& entries = expression.entries();
  const bool has_constants = std::ranges::count(entries, Entry::Kind::Literal, &Entry::kind) > 0;
  std::string lines = has_constants ? "[](auto constant" : "[](auto";
  int position = 0, temporary = 0;
  for (const std::optional<DataType>& type : operand_types(expression)) {
    lines += type ? text(", auto x", position) : ", auto";
    ++position;
  }
  lines += ") {\n";
  std::vector<std::string> values;
  for (const Entry& entry : entries) {
    if (entry.kind == Entry::Kind::Operand) {
      values.push_back(text("x", entry.arguments[0]));
    } else if (entry.kind == Entry::Kind::Literal) {
      values.push_back("constant(" + spell_literal(entry) + ")");
    } else if (&entry == &entries.back()) {
      values.push_back(spell_operation(entry, values));
    } else {
      lines += text("  const auto t", temporary, " = ", spell_operation(entry, values), ";\n");
      values.push_back(text("t", temporary++));
    }
  }
  return text(lines, "  return ", values.back(), ";\n}");
}

}  // namespace

std::string Formulas::name_of(const graph::Expression& expression) {
  return text("formula_", numbers_.try_emplace(define(expression), numbers_.size()).first->second);
}

std::string Formulas::record(const graph::Expression& expression) {
  const auto element = [](std::optional<DataType> type) {
    return spell_element(type.value_or(DataType::Float32));
  };
  return text("record<", join(operand_types(expression), element), ">(", name_of(expression), ")");
}

std::string Formulas::print() const {
  std::vector<std::string> definitions(numbers_.size());
  for (const auto& [definition, number] : numbers_)
    definitions[number] = text("constexpr auto formula_", number, " = ", definition, ";\n\n");
  return join(definitions, "");
}

bool runs_inline(const graph::Expression& expression, std::int64_t elements) {
  // A routine costs as much as 16 to 60 elements, the more the longer the formula.
  constexpr std::int64_t kMostElements = 16;
  const std::vector<Entry>& entries = expression.entries();
  return elements <= kMostElements && std::ranges::all_of(entries, [&](const Entry& entry) {
           return entry.kind != Entry::Kind::Operation ||
                  standalone::is_inline(entry.op, entries[entry.arguments[arity(entry.op) - 1]].type,
                                        entry.type);
         });
}

}  // namespace kaon::codegen
