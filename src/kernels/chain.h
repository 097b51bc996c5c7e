// Several steps of float32 arithmetic on a running value, which stays in registers. The bits are those of one
// loop for each step.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/dispatch.h"
#include "kernels/loop.h"

namespace kaon::kernels {

struct Chain {
  static constexpr int kMaxLinks = 8;

  // In those named After, the running value is the second operand.
  enum class Link : std::uint8_t {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    SubAfter,
    DivAfter,
    MinAfter,
    MaxAfter,
    Square
  };

  int length = 0;
  std::array<Link, kMaxLinks> links{};
};

struct ChainKernels {
  // As a Loop. The running value starts as operand 0, and link i takes operand i + 1.
  void (*run)(const Chain& chain, const LoopOperand* operands, void* result, std::int64_t result_row_stride,
              std::int64_t rows, std::int64_t columns);
};

KAON_DISPATCH(ChainKernels, chain_kernels)

}  // namespace kaon::kernels
