#include "kernels/unfolded.h"

#include <algorithm>

#include "kernels/matmul.h"

namespace kaon::kernels {
namespace {

// Unfolded rows stay in L1 beside small weights. Larger weights need more rows to be worth streaming.
std::int64_t unfolded_rows(const Convolution& job) {
  constexpr std::int64_t kUnit = 24, kInL1 = 4 << 10, kInL2 = 100 << 10;
  const std::int64_t depth = std::max<std::int64_t>(depth_of(job.shape), 1), rows = job.rows.size();
  const bool small = packed_size(depth, job.shape.filters) <= 2 * kInL1;
  const std::int64_t most =
      small ? std::max(kInL1 / depth, kUnit) : std::clamp(kInL2 / depth, 2 * kUnit, 8 * kUnit);
  return std::min(rows, round_up(even_part(rows, most), kUnit));
}

// Long rows start on a cache line.
std::int64_t unfolded_stride(std::int64_t depth) {
  return depth < 4 * kColumnPadding ? depth : (divide_up(depth, kColumnPadding) | 1) * kColumnPadding;
}

}  // namespace

std::int64_t unfolded_scratch_size(const Convolution& job) {
  return unfolded_rows(job) * unfolded_stride(depth_of(job.shape));
}

void convolve_unfolded(Isa isa, const Convolution& job, bool is_packed, float* scratch) {
  constexpr float kZero = 0;
  const auto& [window, groups, channels, filters] = job.shape;
  const std::int64_t depth = depth_of(job.shape), stride = unfolded_stride(depth), block = unfolded_rows(job);
  const std::int64_t group_size = is_packed ? packed_size(depth, filters) : depth * filters;
  for (std::int64_t row = 0; row < job.rows.size(); row += block) {
    const std::int64_t rows = std::min(block, job.rows.size() - row);
    for (std::int64_t group = 0; group < groups; ++group) {
      unfold(move_kernels(isa), window,
             {job.x.data + group * channels, sizeof(float), job.x.stride, channels}, &kZero,
             job.rows.begin + row, rows, {scratch, stride});
      Product product{.rows = rows,
                      .depth = depth,
                      .columns = filters,
                      .a = {scratch, stride},
                      .b = {job.weights + group * group_size, is_packed ? Product::kPacked : filters},
                      .start = {job.bias + group * filters, 0},
                      .result = {job.result.row(row) + group * filters, job.result.stride},
                      .rectify = job.rectify,
                      .may_skip_zeros = job.may_skip_zeros};
      if (job.addend.data != nullptr)
        product.addend = {job.addend.row(row) + group * filters, job.addend.stride};
      matmul_kernels(isa).multiply(product);
    }
  }
}

}  // namespace kaon::kernels
