#include "plan/tile_size.h"

#include <algorithm>
#include <numeric>

#include "graph/estimate.h"

namespace kaon::plan {
namespace {

// Products work on this many rows at once.
constexpr std::int64_t kProductRows = 6;

double weight_bytes_of(const TaskGroup& group) {
  double bytes = 0;
  for (const Task& task : group.tasks) {
    if (!task.weights.empty()) {
      const std::vector<std::int64_t>& shape = task.weights[0].shape;
      bytes += std::accumulate(shape.begin(), shape.end(),
                               static_cast<double>(size_of(task.weights[0].tensor->type())),
                               std::multiplies<double>());
    }
    if (std::holds_alternative<graph::op::MatMul>(task.op)) {
      bytes += 16 * typical_value(graph::product(std::span(task.operands[1].shape).last(2)));
    }
  }
  return bytes;
}

// A tile should stay in L1. But it must have rows enough to pay for streaming its group's weights past them,
// and then it makes do with L2; or without, if the weights come from further away.
std::int64_t rows_per_tile(const TaskGroup& group, double row_bytes) {
  constexpr double kLeastBytes = 32 << 10, kMostBytes = 640 << 10, kLargeWeights = 2 << 20;
  constexpr std::int64_t kRowsForLargeWeights = 192;
  const double weight_bytes = weight_bytes_of(group);
  const auto rows = static_cast<std::int64_t>(std::clamp(weight_bytes / 2, kLeastBytes, kMostBytes) /
                                              std::max(1.0, row_bytes));
  return std::max(rows,
                  weight_bytes > kLargeWeights ? kRowsForLargeWeights / std::ranges::max(group.factors) : 0);
}

}  // namespace

std::int64_t row_unit(const TaskGroup& group) {
  const std::int64_t largest = std::ranges::max(group.factors);
  return largest > 4 * kProductRows ? 1 : kProductRows / std::gcd(kProductRows, largest);
}

std::int64_t tile_size(const TaskGroup& group, double row_bytes) {
  const std::int64_t unit = row_unit(group);
  return std::max<std::int64_t>(rows_per_tile(group, row_bytes) / unit, 1) * unit;
}

}  // namespace kaon::plan
