// Turns an operation on vectors into a Loop. The operation is a type with
//
//   static auto apply(ResultTag, OperandVectors...);
//
// All its vectors have as many lanes as a register has of the widest type among them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/loop.h"
#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {

// A mask as bytes of 0 and 1.
template <class Bytes, class Tag>
HWY_INLINE hn::Vec<Bytes> to_bools(Bytes bytes, Tag /*tag*/, hn::Mask<Tag> mask) {
  const hn::RebindToUnsigned<Tag> bits;
  const auto ones = hn::IfThenElseZero(hn::RebindMask(bits, mask), hn::Set(bits, 1));
  if constexpr (sizeof(hn::TFromD<Tag>) == 1) {
    return ones;
  } else {
    return hn::TruncateTo(bytes, ones);
  }
}

struct Copy {
  template <class Tag>
  static HWY_INLINE hn::Vec<Tag> apply(Tag /*tag*/, hn::Vec<Tag> x) {
    return x;
  }
};

namespace loop_detail {

struct Block {
  void* result;
  std::int64_t row_stride, rows, columns;
};

// An operand's current row. A repeated value is read anew for each vector: a broadcast costs what a load
// does.
template <class Tag, bool kIsRepeated>
struct Source {
  static constexpr bool kRepeated = kIsRepeated;
  const hn::TFromD<Tag>* row;
  std::int64_t row_stride;

  explicit Source(const LoopOperand& operand)
      : row(static_cast<const hn::TFromD<Tag>*>(operand.data)), row_stride(operand.row_stride) {}

  // Whether each row carries on where the last one ended.
  HWY_INLINE bool runs_on(std::int64_t columns) const { return row_stride == (kRepeated ? 0 : columns); }

  HWY_INLINE hn::Vec<Tag> whole(std::int64_t column) const {
    return kRepeated ? hn::Set(Tag(), *row) : hn::LoadU(Tag(), row + column);
  }
  HWY_INLINE hn::Vec<Tag> part(std::int64_t column, std::size_t count) const {
    return kRepeated ? hn::Set(Tag(), *row) : hn::LoadN(Tag(), row + column, count);
  }
};

template <class Operation, class Tag, class... Sources>
HWY_INLINE void run_rows(Block block, Sources... sources) {
  constexpr Tag kTag;
  constexpr auto kStep = static_cast<std::int64_t>(hn::MaxLanes(kTag));
  if (block.row_stride == block.columns && (sources.runs_on(block.columns) && ...)) {
    block.columns *= block.rows;
    block.rows = 1;
  }
  const std::size_t tail = static_cast<std::size_t>(block.columns) % kStep;
  const std::int64_t body = block.columns - static_cast<std::int64_t>(tail);
  auto* target = static_cast<hn::TFromD<Tag>*>(block.result);
  for (std::int64_t row = 0; row < block.rows; ++row) {
    for (std::int64_t column = 0; column < body; column += kStep) {
      hn::StoreU(Operation::apply(kTag, sources.whole(column)...), kTag, target + column);
    }
    if (tail != 0) hn::StoreN(Operation::apply(kTag, sources.part(body, tail)...), kTag, target + body, tail);
    target += block.row_stride;
    ((sources.row += sources.row_stride), ...);
  }
}

// Fills each row with its first element.
template <class Lane>
HWY_NOINLINE void spread(Block block) {
  using Tag = hn::ScalableTag<Lane>;
  run_rows<Copy, Tag>(block, Source<Tag, true>({block.result, block.row_stride, true}));
}

// Makes a Source of each operand in turn, so that the inner loop knows which ones repeat.
template <class Operation, class ResultTag, class Next, class... Later>
struct Binder {
  template <class... Sources>
  static HWY_INLINE void run(Block block, const LoopOperand* operand, Sources... sources) {
    using Tag = hn::Rebind<Next, ResultTag>;
    if constexpr (sizeof...(Later) > 0) {
      using Rest = Binder<Operation, ResultTag, Later...>;
      if (operand->repeated) return Rest::run(block, operand + 1, sources..., Source<Tag, true>(*operand));
      Rest::run(block, operand + 1, sources..., Source<Tag, false>(*operand));
    } else if constexpr ((Sources::kRepeated && ...)) {
      // If all repeat, one column is computed and copied, which saves an instance of the operation.
      const bool uniform = operand->repeated && block.columns > 1;
      run_rows<Operation, ResultTag>(
          {block.result, block.row_stride, block.rows, uniform ? 1 : block.columns}, sources...,
          Source<Tag, false>(*operand));
      if (uniform) spread<hn::TFromD<ResultTag>>(block);
    } else if (operand->repeated) {
      run_rows<Operation, ResultTag>(block, sources..., Source<Tag, true>(*operand));
    } else {
      run_rows<Operation, ResultTag>(block, sources..., Source<Tag, false>(*operand));
    }
  }
};

}  // namespace loop_detail

template <class Operation, class Result, class... Operands>
void vector_loop(const LoopOperand* operands, void* result, std::int64_t result_row_stride, std::int64_t rows,
                 std::int64_t columns) {
  using Widest = hwy::UnsignedFromSize<std::max({sizeof(Result), sizeof(Operands)...})>;
  using ResultTag = hn::Rebind<Result, hn::ScalableTag<Widest>>;
  loop_detail::Binder<Operation, ResultTag, Operands...>::run({result, result_row_stride, rows, columns},
                                                              operands);
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
