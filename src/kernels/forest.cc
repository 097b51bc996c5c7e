#include "kernels/forest.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

namespace kaon::kernels {
namespace {

// Rows pass a group while the tops of its trees are in L1, beside their own columns.
template <class T>
std::int64_t block_rows(const PackedForest<T>& forest) {
  constexpr std::int64_t kBlockElements = 8192;
  return std::clamp<std::int64_t>(kBlockElements / (std::ssize(forest.columns) + 1), 16, 256);
}

template <class T>
void fill_columns(const PackedForest<T>& forest, const T* features, T* columns) {
  *columns++ = std::numeric_limits<T>::quiet_NaN();
  for (const auto& [sign, feature] : forest.columns) *columns++ = sign * features[feature];
}

// The values of the leaves that a row reaches.
template <class T>
[[gnu::always_inline]] inline auto walk(const typename PackedForest<T>::Record* records,
                                        const typename PackedForest<T>::Group& group, const T* columns) {
  constexpr int kTrees = PackedForest<T>::kGroupTrees;
  std::array<std::uint32_t, kTrees> positions{};
#pragma GCC unroll 8
  for (int tree = 0; tree < kTrees; ++tree) positions[tree] = group.roots + tree;
  for (int left = group.depth; left > 0; --left) {
    std::uint32_t any_split = 0;
#pragma GCC unroll 8
    for (int tree = 0; tree < kTrees; ++tree) {
      const auto& record = records[positions[tree]];
      any_split |= record.column;
      positions[tree] = record.next + static_cast<std::uint32_t>(!(columns[record.column] <= record.value));
    }
    if (any_split == 0) break;
  }
  std::array<T, kTrees> values{};
#pragma GCC unroll 8
  for (int tree = 0; tree < kTrees; ++tree) values[tree] = records[positions[tree]].value;
  return values;
}

template <class T>
void combine_list(const PackedForest<T>& forest, T value, T* targets) {
  std::int32_t leaf = 0;
  std::memcpy(&leaf, &value, sizeof leaf);
  for (std::int32_t i = forest.leaf_starts[leaf]; i < forest.leaf_starts[leaf + 1]; ++i) {
    const auto weight = static_cast<T>(forest.weights[i].value);
    T& total = targets[forest.weights[i].target];
    if (forest.combine == Combine::Sum) {
      total += weight;
    } else {
      total = forest.combine == Combine::Min ? std::min(total, weight) : std::max(total, weight);
    }
  }
}

template <class T>
void evaluate_block(const PackedForest<T>& forest, Rows<T> columns, Rows<T> targets, std::int64_t rows) {
  const auto* records = forest.records.data();
  for (const auto& group : forest.groups) {
    for (std::int64_t row = 0; row < rows; ++row) {
      if (group.target == PackedForest<T>::kAnyTarget) {
        for (const T value : walk<T>(records, group, columns.row(row)))
          combine_list(forest, value, targets.row(row));
        continue;
      }
      T sum = targets.row(row)[group.target];
#pragma GCC unroll 8
      for (const T weight : walk<T>(records, group, columns.row(row))) sum += weight;
      targets.row(row)[group.target] = sum;
    }
  }
}

}  // namespace

template <class T>
std::int64_t scratch_size(const PackedForest<T>& forest, std::int64_t rows) {
  return std::min(rows, block_rows(forest)) * (std::ssize(forest.columns) + 1);
}

template <class T>
void evaluate(const PackedForest<T>& forest, Rows<const T> features, Rows<T> targets, std::int64_t rows,
              T* scratch) {
  T identity = 0;
  if (forest.combine != Combine::Sum)
    identity = std::numeric_limits<T>::infinity() * (forest.combine == Combine::Min ? 1 : -1);
  const Rows<T> columns{scratch, std::ssize(forest.columns) + 1};
  const std::int64_t block = block_rows(forest);
  for (std::int64_t first = 0; first < rows; first += block) {
    const std::int64_t count = std::min(block, rows - first);
    for (std::int64_t row = 0; row < count; ++row) {
      fill_columns(forest, features.row(first + row), columns.row(row));
      std::fill_n(targets.row(first + row), forest.target_count, identity);
    }
    evaluate_block(forest, columns, {targets.row(first), targets.stride}, count);
  }
}

template std::int64_t scratch_size(const PackedForest<float>&, std::int64_t);
template std::int64_t scratch_size(const PackedForest<double>&, std::int64_t);
template void evaluate(const PackedForest<float>&, Rows<const float>, Rows<float>, std::int64_t, float*);
template void evaluate(const PackedForest<double>&, Rows<const double>, Rows<double>, std::int64_t, double*);

}  // namespace kaon::kernels
