#include "data/row_order.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "formats/elements.h"

namespace kaon::cli {
namespace {

// Adds the mean squared difference between row `wanted` of `expected` and each row of `actual`.
void add_distances(const TensorView& actual, const TensorView& expected, std::size_t wanted,
                   std::vector<double>& distances) {
  const std::size_t width = actual.size() / distances.size();
  visit_type(actual.type(), [&]<class T>(T) {
    const std::span<const T> ours = actual.values<T>(), theirs = expected.values<T>().subspan(wanted * width);
    for (std::size_t i = 0; i < ours.size(); ++i) {
      const double gap = static_cast<double>(widen(ours[i])) - static_cast<double>(widen(theirs[i % width]));
      if (!std::isnan(gap)) distances[i / width] += gap * gap / static_cast<double>(width);
    }
  });
}

std::vector<std::size_t> outputs_of_records(std::span<const TensorView> actual,
                                            std::span<const Tensor> expected) {
  std::vector<std::size_t> outputs;
  for (std::size_t i = 0; i < actual.size() && actual[0].shape().rank() > 0; ++i) {
    const Shape& shape = actual[i].shape();
    const bool is_comparable = shape == expected[i].shape() && actual[i].type() == expected[i].type();
    if (is_comparable && shape.rank() > 0 && shape[0] == actual[0].shape()[0] && actual[i].size() > 0) {
      outputs.push_back(i);
    }
  }
  return outputs;
}

}  // namespace

std::vector<Tensor> with_rows_matched(std::span<const TensorView> actual, std::span<const Tensor> expected) {
  std::vector<Tensor> matched(actual.begin(), actual.end());
  const std::vector<std::size_t> outputs = outputs_of_records(actual, expected);
  const std::size_t rows = outputs.empty() ? 0 : static_cast<std::size_t>(actual[0].shape()[0]);
  std::vector<std::size_t> unmatched(rows);
  std::iota(unmatched.begin(), unmatched.end(), 0);
  for (std::size_t wanted = 0; wanted < rows; ++wanted) {
    std::vector<double> distances(rows);
    for (const std::size_t i : outputs) add_distances(actual[i], expected[i], wanted, distances);
    const auto nearest =
        std::ranges::min_element(unmatched, {}, [&](std::size_t row) { return distances[row]; });
    for (const std::size_t i : outputs) {
      const std::size_t bytes = actual[i].byte_size() / rows;
      std::memcpy(static_cast<std::byte*>(matched[i].mutable_data()) + wanted * bytes,
                  static_cast<const std::byte*>(actual[i].data()) + *nearest * bytes, bytes);
    }
    unmatched.erase(nearest);
  }
  return matched;
}

}  // namespace kaon::cli
