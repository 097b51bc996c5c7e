#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <vector>

#include "kernels/matmul.h"
#include "support/model_writer.h"

namespace kaon::kernels {
namespace {

struct Sizes {
  std::int64_t rows, depth, columns;
};

constexpr float kGuard = 12345;

// Compares bits with one chain of fused multiply-adds for each output. A guard follows each row.
void check(Sizes sizes, bool sparse, bool epilogue) {
  const auto [rows, depth, columns] = sizes;
  test::Random random(rows + depth);
  Tensor a = random.floats({rows, depth});
  const Tensor b = random.floats({depth, columns}), addend = random.floats({rows, columns});
  const Tensor bias = random.floats({round_up(columns, kColumnPadding)});
  const std::span<float> left = a.mutable_values<float>();
  for (std::size_t i = 0; sparse && i < left.size(); ++i)
    left[i] = i % depth % 3 == 0 || left[i] < 0.5F ? 0 : left[i];

  std::vector<float> expected(rows * (columns + 1), kGuard);
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    const std::int64_t row = i / columns, column = i % columns;
    float sum = bias.values<float>()[column];
    for (std::int64_t k = 0; k < depth; ++k)
      sum = std::fma(left[row * depth + k], b.values<float>()[k * columns + column], sum);
    expected[i + row] = epilogue ? std::max(sum + addend.values<float>()[i], 0.0F) : sum;
  }
  for (const Isa isa : available_isas()) {
    std::vector<float> packed(packed_size(depth, columns)), result(expected.size(), kGuard);
    matmul_kernels(isa).pack({b.values<float>().data(), columns, 1}, depth, columns, packed.data());
    matmul_kernels(isa).multiply({.rows = rows,
                                  .depth = depth,
                                  .columns = columns,
                                  .a = {left.data(), depth, 1},
                                  .b = {packed.data(), Product::kPacked},
                                  .start = {bias.values<float>().data(), 0},
                                  .addend = {epilogue ? addend.values<float>().data() : nullptr, columns},
                                  .result = {result.data(), columns + 1},
                                  .rectify = epilogue,
                                  .may_skip_zeros = sparse});
    ASSERT_TRUE(result == expected) << name_of(isa) << ' ' << rows << 'x' << depth << 'x' << columns << ' '
                                    << sparse;
  }
}

TEST(Product, IsOneChainForEveryShapeOfTile) {
  for (std::int64_t rows = 1; rows <= 20; ++rows) {
    for (const std::int64_t columns : {1, 16, 17, 40, 64, 67, 100}) {
      for (const bool sparse : {false, true}) check({rows, 70, columns}, sparse, rows % 2 == 0);
    }
  }
}

TEST(Product, IsOneChainAcrossBlocks) {
  for (const Sizes sizes : {Sizes{7, 0, 20}, Sizes{9, 3100, 70}, Sizes{400, 300, 5}, Sizes{3300, 5, 3}}) {
    for (const bool sparse : {false, true}) check(sizes, sparse, true);
  }
}

TEST(Product, AZeroHasOneSignWhetherOrNotTermsAreSkipped) {
  const std::vector<float> b(32 * 16, 1), bias(16, -0.0F);
  std::vector<float> a(2 * 32, 0), packed(b.size()), result(2 * 16);
  std::fill_n(a.begin() + 32, 32, 1.0F);
  for (const Isa isa : available_isas()) {
    matmul_kernels(isa).pack({b.data(), 16, 1}, 32, 16, packed.data());
    for (const std::int64_t rows : {1, 2}) {
      matmul_kernels(isa).multiply({.rows = rows,
                                    .depth = 32,
                                    .columns = 16,
                                    .a = {a.data(), 32, 1},
                                    .b = {packed.data(), Product::kPacked},
                                    .start = {bias.data(), 0},
                                    .result = {result.data(), 16},
                                    .may_skip_zeros = true});
      EXPECT_FALSE(std::signbit(result[0])) << name_of(isa) << ' ' << rows;
    }
  }
}

TEST(Product, AnInfiniteWeightMeetsEveryZero) {
  std::vector<float> weights(40 * 20, 1);
  weights.back() = std::numeric_limits<float>::infinity();
  test::ModelWriter w;
  const std::string product = w.op("MatMul", {w.input("x", {1, 40}), w.constant({weights, {40, 20}})});
  const std::vector<float> zeros(40);
  const std::vector<Tensor> result = w.load(product).run({{"x", {zeros, {1, 40}}}});
  EXPECT_EQ(result[0].values<float>().front(), 0);
  EXPECT_TRUE(std::isnan(result[0].values<float>().back()));
}

TEST(Product, FlushesSubnormalsWhileOtherOperationsKeepThem) {
  test::ModelWriter w;
  const std::string x = w.input("x", {1, 2});
  const std::string product = w.op("MatMul", {x, w.random({2, 2}, 0, 1)});
  const std::vector<float> tiny(2, 0x1p-140F);
  const std::vector<Tensor> result =
      w.load(w.op("Concat", {product, w.op("Sub", {x, product})}, {{"axis", 1}}))
          .run({{"x", {tiny, {1, 2}}}});
  EXPECT_EQ(result[0].values<float>().front(), 0);
  EXPECT_EQ(result[0].values<float>().back(), 0x1p-140F);
}

}  // namespace
}  // namespace kaon::kernels
