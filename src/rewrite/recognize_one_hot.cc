// A product with a constant matrix that has a single 1 in each column picks elements, and one with a single 1
// in each row adds them up in groups. Interaction networks pass their messages that way.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>

#include "graph/shapes.h"
#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

using Positions = std::vector<std::int64_t>;

// Without a branch, so that it takes a few vector instructions.
template <std::size_t kCount>
bool are_all_zero(std::span<const float, kCount> values) {
  std::uint32_t bits = 0;
  for (const float value : values) bits |= std::bit_cast<std::uint32_t>(value);
  return bits == 0;
}

// The elements of a matrix of zeros and ones that are one, if they are no more than one for each line.
std::optional<Positions> find_ones(const Tensor& matrix) {
  constexpr std::size_t kBlock = 16;
  const std::span<const float> values = matrix.values<float>();
  const std::int64_t most = std::ranges::max(matrix.shape());
  Positions ones;
  for (std::size_t first = 0; first < values.size(); first += kBlock) {
    const std::span<const float> block = values.subspan(first, std::min(kBlock, values.size() - first));
    if (block.size() == kBlock && are_all_zero(block.first<kBlock>())) continue;
    for (const float& value : block) {
      if (value == 0) continue;
      if (value != 1 || std::ssize(ones) == most) return std::nullopt;
      ones.push_back(&value - values.data());
    }
  }
  return ones;
}

// Looks at the stored data, so that ordinary weights are never copied for this.
bool starts_with_bits(Value x) {
  constexpr std::size_t kSample = 256;
  x = below_views(x);
  const auto* stored = x->as<op::Constant>();
  return stored != nullptr && std::ranges::all_of(stored->tensor->values<float>() | std::views::take(kSample),
                                                  [](float value) { return value == 0 || value == 1; });
}

// For each line along `axis`, where its only 1 is.
std::optional<Positions> positions_in_lines(const Positions& ones, const Shape& shape, int axis) {
  if (std::ssize(ones) != shape[1 - axis]) return std::nullopt;
  Positions positions(ones.size(), -1);
  for (const std::int64_t one : ones) {
    const std::int64_t row = one / shape[1], column = one % shape[1];
    positions[axis == 0 ? column : row] = axis == 0 ? row : column;
  }
  return std::ranges::count(positions, -1) == 0 ? std::optional(positions) : std::nullopt;
}

Value constant_of(Builder& b, const Positions& positions) {
  return b.constant(Tensor(TensorView(positions, Shape{std::ssize(positions)})));
}

// In a product, an element that is not finite meets the zeros of the other rows, and makes those NaN.
Value spoiled_by_other_rows(Builder& b, Value x) {
  const auto number = [&](double value) { return b.scalar(value, x->type); };
  const Value finite = b.apply(ScalarOp::Less, {b.apply(ScalarOp::Abs, {x}), number(INFINITY)});
  const Value own = b.select(finite, number(0), number(1));
  return b.select(b.apply(ScalarOp::Less, {own, b.reduce(Combine::Sum, own, {x->rank() - 2})}), number(NAN),
                  x);
}

// Row g of the result adds up the rows of `x` whose group is g.
Value sum_groups(Builder& b, Value x, const Positions& groups, std::int64_t count) {
  const int axis = x->rank() - 2;
  const std::int64_t size = std::ssize(groups) / count;
  Positions order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(groups))
    std::ranges::stable_sort(order, {}, [&](std::int64_t row) { return groups[row]; });
  bool even = size * count == std::ssize(groups);
  for (std::int64_t i = 0; even && i < std::ssize(order); ++i) even = groups[order[i]] == i / size;

  if (even) {
    const Value sorted = b.gather(x, constant_of(b, order), axis);
    const Value grouped = b.reshape(sorted, graph::splice(x->shape, axis, axis + 1, Dims{count, size}));
    return b.squeeze(b.reduce(Combine::Sum, grouped, {axis + 1}), axis + 1);
  }
  const Value updates = b.move_axis(x, axis, 0);
  const Value zeros = b.broadcast(b.scalar(0, x->type), graph::splice(updates->shape, 0, 1, Dims{count}));
  return b.move_axis(b.scatter(zeros, constant_of(b, groups), updates, Combine::Sum), 0, axis);
}

// A sum that overflows must not count as a term that is not finite. So the terms shrink by a power of two,
// which is exact, until no sum can. A layer that gives them takes in that factor.
Value as_sums(Builder& b, Value x, const Positions& groups, std::int64_t count) {
  Positions sizes(count);
  for (const std::int64_t group : groups) ++sizes[group];
  const auto room = static_cast<double>(std::bit_ceil<std::uint64_t>(2 * std::ranges::max(sizes)));
  const Value sums = sum_groups(b, b.mul(x, b.scalar(1 / room, x->type)), groups, count);
  return b.mul(spoiled_by_other_rows(b, sums), b.scalar(room, x->type));
}

// matrix * x
Value select_rows(Builder& b, Value matrix, Value x) {
  // Shorter rows cost more to move than to multiply.
  constexpr std::int64_t kShortestRow = 4, kSmallestMatrix = 64;
  if (!known_at_most(kShortestRow, x->shape.back()) ||
      !known_at_most(kSmallestMatrix, matrix->element_count())) {
    return nullptr;
  }
  const bool is_flipped = matrix->is<op::Transpose>();
  const graph::TensorPointer data = b.evaluate(is_flipped ? matrix->input() : matrix);
  const int along_rows = is_flipped ? 0 : 1;
  const std::optional<Positions> ones = find_ones(*data);
  if (!ones) return nullptr;
  if (const auto picked = positions_in_lines(*ones, data->shape(), along_rows))
    return b.gather(spoiled_by_other_rows(b, x), constant_of(b, *picked), x->rank() - 2);
  const auto groups = positions_in_lines(*ones, data->shape(), 1 - along_rows);
  return groups ? as_sums(b, x, *groups, data->shape()[1 - along_rows]) : nullptr;
}

Value recognized(Builder& b, Value node) {
  for (const std::size_t side : {0, 1}) {
    const Value weights = node->input(side);
    if (!is_weight_matrix(weights) || !starts_with_bits(weights)) continue;
    const Value matrix = b.reshape(weights, Dims(weights->shape.end() - 2, weights->shape.end()));
    if (side == 0) return select_rows(b, matrix, node->input(1));
    const Value x = below_row_reshape(node->input(0));
    const Value rows = x->rank() >= 2 ? select_rows(b, flipped(b, matrix), flipped(b, x)) : nullptr;
    return rows != nullptr ? b.reshape(flipped(b, rows), node->shape) : nullptr;
  }
  return nullptr;
}

}  // namespace

void recognize_one_hot(Rewriter& rewriter) {
  if (!rewriter.has<op::MatMul>()) return;
  rewriter.improve([&](Value node) {
    return node->is<op::MatMul>() && node->type == DataType::Float32 ? recognized(rewriter.builder(), node)
                                                                     : nullptr;
  });
}

}  // namespace kaon::rewrite
