#include "rewrite/weight_range.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "rewrite/match.h"

namespace kaon::rewrite {

Value WeightRange::scaled(Value weights, ScalarOp op, Value vector, bool by_row) {
  const graph::TensorPointer data = b_.evaluate(vector->unbroadcast());
  Magnitudes range{INFINITY, 0};
  for (const double value : data->values<float>()) {
    if (value == 0) continue;
    const double size = std::abs(op == ScalarOp::Div ? 1 / value : value);
    range = {std::min(range.least, size), std::max(range.most, size)};
  }
  return accept(b_.apply(op, {weights, by_row ? b_.unsqueeze(vector, 1) : vector}), magnitudes_of(weights),
                range);
}

Value WeightRange::product(Value first, Value second) {
  return accept(b_.matmul(first, second), magnitudes_of(first), magnitudes_of(second));
}

WeightRange::Magnitudes WeightRange::magnitudes_of(Value weights) const {
  constexpr std::size_t kSample = 32;
  weights = below_views(weights);
  if (const auto known = known_.find(weights); known != known_.end()) return known->second;
  const auto* stored = weights->as<graph::op::Constant>();
  if (stored == nullptr) return {};
  float peak = 0;
  const auto is_set = [](float value) { return value != 0; };
  for (const float value :
       stored->tensor->values<float>() | std::views::filter(is_set) | std::views::take(kSample))
    peak = std::max(peak, std::abs(value));
  return peak > 0 ? Magnitudes{peak, peak} : Magnitudes{};
}

Value WeightRange::accept(Value result, Magnitudes a, Magnitudes b) {
  // Weights 2^24 times smaller or larger than the typical ones are still normal numbers.
  constexpr double kLeast = 0x1p-102, kMost = 0x1p102;
  const Magnitudes range{a.least * b.least, a.most * b.most};
  if (range.least < kLeast || range.most > kMost) return nullptr;
  known_[below_views(result)] = range;
  return result;
}

}  // namespace kaon::rewrite
