#include "kernels/attention.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/float_control.h"
#include "support/model_writer.h"

namespace kaon::kernels {
namespace {

constexpr std::int64_t kKeySize = 12, kValueSize = 19;

std::vector<double> exact_row(const Head& head, std::int64_t query) {
  std::vector<double> scores(head.key_count), row(kValueSize);
  for (std::int64_t key = 0; key < head.key_count; ++key) {
    for (std::int64_t d = 0; d < kKeySize; ++d)
      scores[key] += 1.0 * head.scale * head.queries.row(query)[d] * head.keys.row(key)[d];
  }
  const double highest = std::ranges::max(scores);
  double total = 0;
  for (const double score : scores) total += std::exp(score - highest);
  for (std::int64_t key = 0; key < head.key_count; ++key) {
    for (std::int64_t e = 0; e < kValueSize; ++e)
      row[e] += std::exp(scores[key] - highest) / total * head.values.row(key)[e];
  }
  return row;
}

// A large scale spreads the scores so far that most weights vanish, and the highest keeps rising.
TEST(Attention, IsAccurateAndTheSameOnEveryInstructionSet) {
  for (const auto& [count, keys, scale] :
       {std::tuple{1, 1, 1.0F}, {17, 96, 0.01F}, {70, 97, 1.0F}, {140, 300, 60.0F}}) {
    test::Random random(keys);
    const Tensor q = random.floats({count, kKeySize}), k = random.floats({keys, kKeySize}),
                 v = random.floats({keys, kValueSize});
    std::vector<float> first;
    for (const Isa isa : available_isas()) {
      std::vector<float> result(count * kValueSize);
      const Head head{count,
                      keys,
                      kKeySize,
                      kValueSize,
                      {q.values<float>().data(), kKeySize, 1},
                      {k.values<float>().data(), kKeySize, 1},
                      {v.values<float>().data(), kValueSize, 1},
                      {result.data(), kValueSize},
                      scale,
                      UndefinedRow::NaN,
                      nullptr};
      std::vector<float> scratch(attention_kernels(isa).scratch_size(head));
      FloatControl control;
      control.flush_subnormals(true);
      attention_kernels(isa).attend(head, scratch.data());
      if (!first.empty()) {
        EXPECT_TRUE(result == first) << name_of(isa) << ' ' << keys;
        continue;
      }
      first = result;
      for (std::int64_t query = 0; query < count; ++query) {
        const std::vector<double> exact = exact_row(head, query);
        for (std::int64_t e = 0; e < kValueSize; ++e)
          ASSERT_NEAR(head.result.row(query)[e], exact[e], 5e-7 * (1 + scale)) << keys;
      }
    }
  }
}

}  // namespace
}  // namespace kaon::kernels
