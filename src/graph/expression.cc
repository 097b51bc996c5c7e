#include "graph/expression.h"

#include <algorithm>
#include <cstring>

namespace kaon::graph {

int Expression::operand(int position, DataType type) {
  return add({.kind = Entry::Kind::Operand, .type = type, .arguments = {position}});
}

int Expression::literal(const void* value, DataType type) {
  Entry entry{.kind = Entry::Kind::Literal, .type = type};
  std::memcpy(&entry.bits, value, size_of(type));
  return add(entry);
}

int Expression::operation(ScalarOp op, std::span<const int> arguments, DataType type) {
  Entry entry{.kind = Entry::Kind::Operation, .type = type, .op = op};
  std::ranges::copy(arguments, entry.arguments.begin());
  return add(entry);
}

int Expression::add(const Entry& entry) {
  const auto index = static_cast<std::size_t>(std::ranges::find(entries_, entry) - entries_.begin());
  if (index == entries_.size()) entries_.push_back(entry);
  return static_cast<int>(index);
}

}  // namespace kaon::graph
