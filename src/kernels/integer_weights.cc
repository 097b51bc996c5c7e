#include "kernels/integer_product.h"

#include <algorithm>
#include <cstring>

namespace kaon::kernels {
namespace {

// Words first, then the starts, the sums and the zeros.
struct Layout {
  Layout(const IntegerKernels& kernels, const IntegerShape& shape)
      : group_size(divide_up(shape.depth(), kernels.word_depth) * round_up(shape.columns, kernels.lanes)),
        words(shape.is_depthwise() ? shape.taps * round_up(shape.groups, kernels.lanes)
                                   : shape.groups * group_size),
        vector(shape.groups * shape.columns + kernels.lanes) {}

  std::int64_t group_size, words, vector;
};

// As the inner loops see them.
std::int32_t signed_weight(const IntegerWeights& weights, const std::uint8_t* code) {
  return weights.is_signed ? static_cast<std::int8_t>(*code) : *code - 128;
}

// A weight to a word, with its zero taken off already.
void pack_depthwise(const IntegerShape& shape, const IntegerWeights& weights, Rows<std::int32_t> words,
                    std::int32_t* sums, const std::int32_t* zeros) {
  for (std::int64_t tap = 0; tap < shape.taps; ++tap) {
    for (std::int64_t column = 0; column < shape.groups; ++column) {
      const std::int32_t weight =
          signed_weight(weights, weights.codes + tap * weights.strides[0] + column * weights.strides[2]) -
          zeros[column];
      words.row(tap)[column] = weight & 0xFFFF;
      sums[column] += weight;
    }
  }
}

// One depth of all its columns at a time, which keeps weights of either order in the cache.
template <class Element>
void pack_panel(const IntegerShape& shape, const IntegerWeights& weights, Span columns, std::int64_t width,
                std::int32_t* panel, std::int32_t* sums) {
  constexpr std::int64_t kWordDepth = sizeof(std::int32_t) / sizeof(Element);
  const std::int64_t count = columns.size(), step = weights.strides[2];
  for (std::int64_t depth = 0; depth < shape.depth(); ++depth) {
    const std::uint8_t* code = weights.codes + depth / shape.channels * weights.strides[0] +
                               depth % shape.channels * weights.strides[1] + columns.begin * step;
    auto* row = reinterpret_cast<std::byte*>(panel + depth / kWordDepth * width) +
                depth % kWordDepth * sizeof(Element);
    for (std::int64_t column = 0; column < count; ++column, code += step) {
      const auto weight = static_cast<Element>(signed_weight(weights, code));
      std::memcpy(row + column * sizeof(std::int32_t), &weight, sizeof weight);
      sums[columns.begin + column] =
          static_cast<std::int32_t>(std::int64_t{sums[columns.begin + column]} + weight);
    }
  }
}

}  // namespace

std::int64_t packed_size(const IntegerKernels& kernels, const IntegerShape& shape) {
  const Layout layout(kernels, shape);
  return layout.words + 3 * layout.vector;
}

PackedIntegers pack(const IntegerKernels& kernels, const IntegerShape& shape, const IntegerWeights& weights,
                    std::int32_t* packed) {
  const Layout layout(kernels, shape);
  std::fill_n(packed, packed_size(kernels, shape), 0);
  std::int32_t *starts = packed + layout.words, *sums = starts + layout.vector, *zeros = sums + layout.vector;
  for (std::int64_t column = 0; column < shape.groups * shape.columns; ++column) {
    starts[column] = *weights.starts.row(column);
    zeros[column] = *weights.zeros.row(column) - (weights.is_signed ? 0 : 128);
  }
  if (shape.is_depthwise()) {
    pack_depthwise(shape, weights, {packed, round_up(shape.groups, kernels.lanes)}, sums, zeros);
    return {packed, starts, sums, nullptr};
  }
  const auto pack_next = kernels.word_depth == 4 ? pack_panel<std::int8_t> : pack_panel<std::int16_t>;
  const std::int64_t full = kernels.panel_vectors * kernels.lanes,
                     words = divide_up(shape.depth(), kernels.word_depth);
  for (std::int64_t group = 0; group < shape.groups; ++group) {
    for (std::int64_t column = 0; column < shape.columns; column += full) {
      const std::int64_t first = group * shape.columns + column,
                         count = std::min(full, shape.columns - column);
      pack_next(shape, weights, {first, first + count}, round_up(count, kernels.lanes),
                packed + group * layout.group_size + column * words, sums);
    }
  }
  return {packed, starts, sums,
          std::count(zeros, zeros + layout.vector, 0) == layout.vector ? nullptr : zeros};
}

}  // namespace kaon::kernels
