#include "kernels/chain.h"

#include <algorithm>

#include "kernels/simd/simd.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

// The last vector has `lanes`.
template <int kCount>
HWY_INLINE void load_block(const LoopOperand& operand, std::int64_t row, std::int64_t column,
                           std::int64_t lanes, Vector (&block)[kCount]) {
  const float* source = static_cast<const float*>(operand.data) + row * operand.row_stride;
  if (operand.repeated) {
    KAON_UNROLL
    for (Vector& vector : block) vector = splat(*source);
  } else {
    KAON_UNROLL
    for (int i = 0; i < kCount; ++i)
      block[i] = load(source + column + i * kLanes, i + 1 < kCount ? kLanes : lanes);
  }
}

template <int kCount>
HWY_INLINE void run_block(const Chain& chain, const LoopOperand* operands, float* result, std::int64_t row,
                          std::int64_t column, std::int64_t lanes) {
  Vector values[kCount];
  load_block(operands[0], row, column, lanes, values);
  for (int link = 0; link < chain.length; ++link) {
    Vector others[kCount];
    load_block(operands[link + 1], row, column, lanes, others);
    const auto apply = [&](const auto& step) KAON_LAMBDA {
      KAON_UNROLL
      for (int i = 0; i < kCount; ++i) values[i] = step(values[i], others[i]);
    };
    using enum Chain::Link;
    switch (chain.links[link]) {
      case Add: apply([](Vector a, Vector b) KAON_LAMBDA { return hn::Add(a, b); }); break;
      case Sub: apply([](Vector a, Vector b) KAON_LAMBDA { return hn::Sub(a, b); }); break;
      case Mul: apply([](Vector a, Vector b) KAON_LAMBDA { return hn::Mul(a, b); }); break;
      case Div: apply([](Vector a, Vector b) KAON_LAMBDA { return hn::Div(a, b); }); break;
      case Min: apply([](Vector a, Vector b) KAON_LAMBDA { return minimum(a, b); }); break;
      case Max: apply([](Vector a, Vector b) KAON_LAMBDA { return maximum(a, b); }); break;
      case SubAfter: apply([](Vector a, Vector b) KAON_LAMBDA { return hn::Sub(b, a); }); break;
      case DivAfter: apply([](Vector a, Vector b) KAON_LAMBDA { return hn::Div(b, a); }); break;
      case MinAfter: apply([](Vector a, Vector b) KAON_LAMBDA { return minimum(b, a); }); break;
      case MaxAfter: apply([](Vector a, Vector b) KAON_LAMBDA { return maximum(b, a); }); break;
      case Square: apply([](Vector a, Vector /*b*/) KAON_LAMBDA { return hn::Mul(a, a); }); break;
    }
  }
  KAON_UNROLL
  for (int i = 0; i < kCount; ++i)
    store(values[i], result + column + i * kLanes, i + 1 < kCount ? kLanes : lanes);
}

void run(const Chain& chain, const LoopOperand* operands, void* result, std::int64_t result_row_stride,
         std::int64_t rows, std::int64_t columns) {
  // The values and the operands of a large block take half the registers.
  constexpr int kLarge = 2 * kTileVectors, kSmall = kTileVectors;
  for (std::int64_t row = 0; row < rows; ++row) {
    float* target = static_cast<float*>(result) + row * result_row_stride;
    std::int64_t column = 0;
    for (; column + kLarge * kLanes <= columns; column += kLarge * kLanes) {
      run_block<kLarge>(chain, operands, target, row, column, kLanes);
    }
    if (column + kSmall * kLanes <= columns) {
      run_block<kSmall>(chain, operands, target, row, column, kLanes);
      column += kSmall * kLanes;
    }
    for (; column < columns; column += kLanes) {
      run_block<1>(chain, operands, target, row, column, std::min(kLanes, columns - column));
    }
  }
}

}  // namespace

const ChainKernels& chain_kernels() {
  static constexpr ChainKernels kKernels{run};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
