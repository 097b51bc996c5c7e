#include "kernels/top_k.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "support/model_writer.h"

namespace kaon::kernels {
namespace {

void check(const std::vector<float>& row, std::int64_t count, bool largest) {
  const auto above = [](float a, float b) { return a > b || (std::isnan(a) && !std::isnan(b)); };
  std::vector<std::int64_t> expected(row.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::stable_sort(expected.begin(), expected.end(), [&](std::int64_t a, std::int64_t b) {
    return largest ? above(row[a], row[b]) : above(row[b], row[a]);
  });
  expected.resize(count);
  for (const Isa isa : available_isas()) {
    std::vector<std::int64_t> positions(count), scratch(top_k_scratch_bytes(std::ssize(row)));
    top_k(top_k_kernels(isa), DataType::Float32, row.data(), std::ssize(row), count, largest,
          positions.data(), scratch.data());
    ASSERT_EQ(positions, expected) << name_of(isa) << ' ' << count << " of " << row.size();
  }
}

TEST(TopK, IsAStableSortWithNaNOnTop) {
  for (const std::int64_t length : {1, 17, 32, 100, 257, 1500}) {
    // Few levels make many ties.
    for (const float levels : {1.0F, 20.0F, 1e6F}) {
      const Tensor values = test::Random(length).floats({length}, levels);
      std::vector<float> row(length);
      std::ranges::transform(values.values<float>(), row.begin(),
                             [](float value) { return std::round(value); });
      for (std::int64_t i = 5; i < length; i += 401) row[i] = i % 2 == 0 ? -INFINITY : NAN;
      for (const std::int64_t count : {1, 8, 17, 128, 129}) {
        for (const bool largest : {false, true}) check(row, std::min(count, length), largest);
      }
    }
  }
}

}  // namespace
}  // namespace kaon::kernels
