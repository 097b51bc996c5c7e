// A formula over scalars, as a list in which each entry refers to earlier ones. The last is the result.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/scalar_op.h"

namespace kaon::graph {

class Expression {
 public:
  // Fusion stays within these, so that a back end can work on the stack.
  static constexpr std::size_t kMaxOperands = 16;
  static constexpr std::size_t kMaxEntries = 64;

  struct Entry {
    enum class Kind : std::uint8_t { Operand, Literal, Operation };

    Kind kind;
    DataType type;
    ScalarOp op = ScalarOp::Cast;
    std::array<int, 3> arguments{};  // entries; for an Operand, its position
    std::uint64_t bits = 0;          // a Literal's bytes

    bool operator==(const Entry&) const = default;
  };

  // Each returns the entry's index; a repeated entry is stored once.
  int operand(int position, DataType type);
  int literal(const void* value, DataType type);
  int operation(ScalarOp op, std::span<const int> arguments, DataType type);

  const std::vector<Entry>& entries() const { return entries_; }
  bool empty() const { return entries_.empty(); }
  bool operator==(const Expression&) const = default;

 private:
  int add(const Entry& entry);

  std::vector<Entry> entries_;
};

}  // namespace kaon::graph
