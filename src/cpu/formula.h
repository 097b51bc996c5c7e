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
  // The same for one row, if the formula is one instruction and the row suits it; otherwise it returns false.
  // A small network would spend longer on cutting pieces than on its elements.
  template <class OperandAt>
  bool try_row(const OperandAt& operand_at, kernels::Matrix<void> result, std::int64_t columns) const {
    if (only_sources_.empty() || columns == 0 || (result.column_stride != 1 && columns > 1)) return false;
    std::array<kernels::LoopOperand, kernels::Chain::kMaxLinks + 1> arguments;  // NOLINT(*-member-init)
    kernels::LoopOperand* argument = arguments.data();
    for (const Source& source : only_sources_) {
      const Operand operand =
          source.position < 0 ? Operand{&source.literal, 0, 0} : operand_at(source.position);
      if (!suits_loops(operand) && columns > 1) return false;
      *argument++ = {operand.data, 0, operand.column_stride == 0};
    }
    apply(instructions_[0], arguments.data(), result.data, columns, 1, columns);
    return true;
  }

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

  static bool suits_loops(const Operand& operand) {
    return operand.column_stride == 0 || operand.column_stride == 1;
  }
  void apply(const Instruction& instruction, const kernels::LoopOperand* arguments, void* target,
             std::int64_t stride, std::int64_t rows, std::int64_t columns) const {
    if (instruction.chain.length > 0) {
      chains_.run(instruction.chain, arguments, target, stride, rows, columns);
    } else {
      instruction.loop(arguments, target, stride, rows, columns);
    }
  }
  void select_instructions(const graph::Expression& expression, kernels::Isa isa);
  void evaluate_piece(const Operands& operands, kernels::Matrix<void> result, const Piece& piece,
                      std::byte* scratch) const;

  const kernels::MoveKernels& move_;
  const kernels::ChainKernels& chains_;
  std::vector<Source> sources_;
  std::vector<Instruction> instructions_;
  std::vector<Source> only_sources_;  // the arguments of the instruction, if there is just one
  int operand_count_ = 0;
  std::size_t temporary_count_ = 0;
  std::size_t result_size_;
};

}  // namespace kaon::cpu
