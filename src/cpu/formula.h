// Runs an expression over pieces that fit L1, with one precompiled vector loop for each operation.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/expression.h"
#include "kernels/chain.h"
#include "kernels/loop.h"
#include "kernels/move.h"

namespace kaon::cpu {

class Formula {
 public:
  using Operand = kernels::Matrix<const void>;
  using Operands = std::array<Operand, graph::Expression::kMaxOperands>;

  Formula(const graph::Expression& expression, kernels::Isa isa);

  std::size_t scratch_bytes() const { return temporary_count_ * kTemporaryBytes; }
  // The result may lie exactly on an operand of its type. `operands` is used up.
  void evaluate(Operands& operands, kernels::Matrix<void> result, std::int64_t rows, std::int64_t columns,
                std::byte* scratch) const;

 private:
  static constexpr std::int64_t kPiece = 1024;
  // Odd in cache lines, so that equal positions in different temporaries fall into different sets.
  static constexpr std::size_t kTemporaryBytes = kPiece * 8 + 192;

  // An operand, with a temporary in case its elements are not adjacent; or a literal.
  struct Source {
    int entry;
    int position;  // -1 for a literal
    int temporary;
    std::size_t element_size;
    std::uint64_t literal;
  };

  // One loop, or a chain if that has links.
  struct Instruction {
    kernels::Loop loop;
    kernels::Chain chain;
    int arity;
    std::array<int, kernels::Chain::kMaxLinks + 1> arguments;
    int entry;
    int temporary;
  };

  struct Piece {
    std::int64_t row, column, rows, columns;
  };

  void select_instructions(const graph::Expression& expression, kernels::Isa isa);
  void evaluate_piece(const Operands& operands, kernels::Matrix<void> result, const Piece& piece,
                      std::byte* scratch) const;

  const kernels::MoveKernels& move_;
  const kernels::ChainKernels& chains_;
  std::vector<Source> sources_;
  std::vector<Instruction> instructions_;
  int operand_count_ = 0;
  std::size_t temporary_count_ = 0;
  std::size_t result_size_;
};

}  // namespace kaon::cpu
