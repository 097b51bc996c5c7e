#include <optional>

#include "cpu/formula.h"
#include "cpu/routine.h"
#include "kernels/attention.h"

namespace kaon::cpu {
namespace {

constexpr std::size_t kFirstExtra = 3;  // after queries, keys and values

class AttentionRoutine final : public Routine {
 public:
  AttentionRoutine(const graph::op::Attention& op, const RoutineContext& context)
      : kernels_(attention_kernels(context.isa)),
        operands_(context.step.operands),
        scale_(op.scale),
        undefined_row_(op.undefined_row),
        in_pairs_(context.in_bfloat16) {
    if (!op.adjust.empty()) adjust_.emplace(op.adjust, context.isa);
  }

  void run(const Block& block) const override {
    // With one query for each head, the rows of a block are heads.
    const bool one_head = block.operands[1].row_stride == 0 && block.operands[2].row_stride == 0;
    const std::int64_t queries = one_head ? block.rows : 1;
    for (std::int64_t row = 0; row < block.rows; row += queries) run_head(block, row, queries);
  }

 private:
  class Adjuster final : public kernels::ScoreAdjuster {
   public:
    Adjuster(const AttentionRoutine& routine, const Block& block, std::int64_t row)
        : routine_(routine), block_(block), row_(row) {}

    void adjust(kernels::Rows<float> scores, std::int64_t first_key, std::int64_t keys,
                std::int64_t first_query, std::int64_t queries) const override {
      Formula::Operands operands;
      operands[0] = {scores.data, scores.stride, 1};
      for (std::size_t i = kFirstExtra; i + 1 < routine_.operands_.size(); ++i) {
        const plan::Operand& extra = routine_.operands_[i];
        const std::int64_t key_stride = block_.size(extra.strides[0]),
                           query_stride = block_.operands[i].row_stride;
        const std::int64_t offset = first_key * key_stride + (row_ + first_query) * query_stride;
        operands[i - kFirstExtra + 1] = {
            block_.operands[i].data + offset * static_cast<std::int64_t>(size_of(extra.type)), key_stride,
            query_stride};
      }
      routine_.adjust_->evaluate(operands, {scores.data, scores.stride, 1}, keys, queries, scratch);
    }

    std::byte* scratch = nullptr;

   private:
    const AttentionRoutine& routine_;
    const Block& block_;
    std::int64_t row_;
  };

  kernels::Matrix<const float> table(const Block& block, std::size_t operand, std::int64_t row) const {
    const plan::Registers& strides = operands_[operand].strides;
    return {block.rows_of<const float>(operand).row(row), block.size(strides[0]), block.size(strides[1])};
  }

  void run_head(const Block& block, std::int64_t row, std::int64_t queries) const {
    Adjuster adjuster(*this, block, row);
    const auto result = block.rows_of<float>(operands_.size() - 1);
    const kernels::Head head{.query_count = queries,
                             .key_count = block.size(operands_[1].shape[0]),
                             .key_size = block.size(operands_[1].shape[1]),
                             .value_size = block.size(operands_[2].shape[1]),
                             .queries = block.matrix_of<const float>(0, operands_[0].strides[0]).from(row, 0),
                             .keys = table(block, 1, row),
                             .values = table(block, 2, row),
                             .result = {result.row(row), result.stride},
                             .scale = scale_,
                             .undefined_row = undefined_row_,
                             .adjuster = adjust_ ? &adjuster : nullptr,
                             .in_pairs = in_pairs_};
    const std::size_t formula_bytes = adjust_ ? adjust_->scratch_bytes() : 0;
    adjuster.scratch = block.scratch.reserve(formula_bytes + kernels_.scratch_size(head) * sizeof(float));
    kernels_.attend(head, reinterpret_cast<float*>(adjuster.scratch + formula_bytes));
  }

  const kernels::AttentionKernels& kernels_;
  std::vector<plan::Operand> operands_;
  std::optional<Formula> adjust_;
  float scale_;
  UndefinedRow undefined_row_;
  bool in_pairs_;
};

}  // namespace

RoutinePointer make_routine(const graph::op::Attention& op, const RoutineContext& context) {
  return std::make_unique<AttentionRoutine>(op, context);
}

}  // namespace kaon::cpu
