#include <algorithm>

#include "base/fail.h"
#include "cpu/routine.h"
#include "cpu/weight_store.h"
#include "kernels/matmul.h"
#include "kernels/pairs.h"
#include "kernels/rows.h"

namespace kaon::cpu {
namespace {

using kernels::Matrix;
using kernels::Product;

struct MatMulSizes {
  Register depth, columns, a_stride, b_row_stride, b_column_stride;

  // Calls `multiply(a, b, result, rows)` for each run of rows that share their right side.
  template <class T, class Multiply>
  void for_each_product(const Block& block, const Multiply& multiply) const {
    const auto a = block.matrix_of<const T>(0, a_stride);
    const auto b = block.rows_of<const T>(1);
    const auto result = block.rows_of<T>(2);
    const std::int64_t rows = b.stride == 0 ? block.rows : 1;
    for (std::int64_t row = 0; row < block.rows; row += rows) {
      multiply(a.from(row, 0),
               Matrix<const T>{b.row(row), block.size(b_row_stride), block.size(b_column_stride)},
               kernels::Rows<T>{result.row(row), result.stride}, rows);
    }
  }
};

RoutinePointer float_matmul(const MatMulSizes& sizes, const kernels::MatMulKernels& kernels) {
  return routine([sizes, &kernels](const Block& block) {
    // Packing costs about as much as a few rows of the product.
    constexpr std::int64_t kRowsWorthPacking = 24;
    const std::int64_t depth = block.size(sizes.depth), columns = block.size(sizes.columns);
    sizes.for_each_product<float>(block, [&](auto a, auto b, auto result, std::int64_t rows) {
      Product product{.rows = rows,
                      .depth = depth,
                      .columns = columns,
                      .a = a,
                      .b = {b.data, b.row_stride},
                      .result = result};
      if (b.column_stride != 1 || columns % kernels::kColumnPadding != 0 || rows >= kRowsWorthPacking) {
        auto* packed = block.scratch_for<float>(kernels::packed_size(depth, columns));
        kernels.pack(b, depth, columns, packed);
        product.b = {packed, Product::kPacked};
      }
      kernels.multiply(product);
    });
  });
}

// Integers are unsigned, so that they wrap.
template <class T>
RoutinePointer plain_matmul(const MatMulSizes& sizes) {
  return routine([sizes](const Block& block) {
    const std::int64_t depth = block.size(sizes.depth), columns = block.size(sizes.columns);
    sizes.for_each_product<T>(block, [&](auto a, auto b, auto result, std::int64_t rows) {
      for (std::int64_t row = 0; row < rows; ++row) {
        T* sums = result.row(row);
        std::fill_n(sums, columns, T{});
        for (std::int64_t k = 0; k < depth; ++k) {
          const T factor = *a.from(row, k).data;
          for (std::int64_t column = 0; column < columns; ++column)
            sums[column] += factor * *b.from(k, column).data;
        }
      }
    });
  });
}

// Whether a sum along the row for each column takes fewer steps than a vector of columns for each depth.
bool is_narrow(const Product& product) {
  return 3 * product.columns * (product.depth / 16 + 4) < product.depth;
}

// Rounded up to whole vectors, where the plan leaves room and a part of one would be stored under a mask.
// Packed weights are padded with zeros that far. An addend is not.
std::int64_t columns_to_store(const RoutineContext& context, std::int64_t columns) {
  using enum kernels::Isa;
  if (context.step.sizes.empty() || context.step.operands.size() > 2) return columns;
  const std::int64_t whole = kernels::round_up(columns, context.isa == Avx512 ? 16
                                                        : context.isa == Avx2 ? 8
                                                                              : 1);
  return whole <= context.program.constant(context.step.sizes[0]) ? whole : columns;
}

}  // namespace

RoutinePointer make_routine(const graph::op::MatMul& /*op*/, const RoutineContext& context) {
  const plan::Operand& b = context.operand(1);
  const MatMulSizes sizes{b.shape[0], b.shape[1], context.operand(0).strides[0], b.strides[0], b.strides[1]};
  switch (b.type) {
    case DataType::Float32: return float_matmul(sizes, matmul_kernels(context.isa));
    case DataType::Float64: return plain_matmul<double>(sizes);
    case DataType::Int32:
    case DataType::UInt32: return plain_matmul<std::uint32_t>(sizes);
    case DataType::Int64:
    case DataType::UInt64: return plain_matmul<std::uint64_t>(sizes);
    default: unsupported("a matrix product of ", b.type);
  }
}

RoutinePointer make_routine(const graph::op::Dense& op, const RoutineContext& context) {
  const plan::Weights& weights = context.step.weights[0];
  // Shallower products gain nothing, and are often those that see raw inputs.
  constexpr std::int64_t kDepthWorthRounding = 32;
  const Register stride = context.operand(0).strides[0];
  Product fixed{.depth = weights.shape[0],
                .columns = weights.shape[1],
                .start = {context.weights.padded(context.step.weights[1]), 0},
                .rectify = op.rectify};
  const kernels::MatMulKernels& kernels = matmul_kernels(context.isa);
  auto* multiply = kernels.multiply;
  if (is_narrow(fixed) && context.program.constant(stride) == 1) {
    fixed.b = {context.weights.transposed(weights), fixed.depth};
    multiply = row_kernels(context.isa).multiply_narrow;
  } else if (context.in_bfloat16 && fixed.depth >= kDepthWorthRounding) {
    fixed.b = {context.weights.packed_in_pairs(weights), Product::kPacked};
    fixed.in_pairs = true;
  } else {
    constexpr std::int64_t kDepthWorthSkipping = 24;
    fixed.b = {context.weights.packed(weights), Product::kPacked};
    fixed.may_skip_zeros =
        fixed.depth >= kDepthWorthSkipping && kernels.is_finite(fixed.b.data, fixed.depth, fixed.columns);
    fixed.columns = columns_to_store(context, fixed.columns);
  }
  return routine([fixed, multiply, &pairs = pair_kernels(context.isa), stride,
                  result = context.step.operands.size() - 1](const Block& block) {
    Product product = fixed;
    product.rows = block.rows;
    product.a = block.matrix_of<const float>(0, stride);
    if (result > 1) product.addend = block.rows_of<const float>(1);
    product.result = block.rows_of<float>(result);
    if (!product.in_pairs) {
      multiply(product);
      return;
    }
    float* scratch = block.scratch_for<float>(std::min(block.rows, kernels::kPairRows) * product.depth);
    pairs.multiply(product, scratch);
  });
}

}  // namespace kaon::cpu
