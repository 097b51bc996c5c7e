// The part of a recurrent layer that must go step by step, in float32.
#pragma once

#include <cstdint>

#include "base/recurrence.h"
#include "kernels/dispatch.h"
#include "kernels/matmul.h"

namespace kaon::kernels {

struct RecurrentLayer {
  Recurrence recurrence;
  std::int64_t hidden = 0;
  // Packed as for a Product: [hidden, leading_columns()] and, for a Gru, [hidden, hidden].
  const float* weights = nullptr;
  const float* candidate_weights = nullptr;
  // [hidden]: what a LinearGru adds to its candidate's product before the reset.
  const float* candidate_bias = nullptr;
  bool has_finite_weights = false;  // of `weights`

  // The columns that multiply the hidden state itself.
  std::int64_t leading_columns() const {
    return (recurrence.cell == Recurrence::Cell::Gru ? 2 : recurrence.gate_count()) * hidden;
  }
};

// A row is a sequence. In the two matrices a column is a vector of adjacent elements.
struct Sequences {
  std::int64_t rows = 0;
  std::int64_t steps = 0;
  Matrix<const float> inputs{};        // for each step, the input's share of the gates
  Rows<const float> initial{};         // the states, one after another
  Rows<const std::int64_t> lengths{};  // may be null; a step past the length keeps the states and gives zeros
  Matrix<float> result{};              // the steps' outputs if they are kept, then the final states
};

// This many sequences share one pass over the weights.
inline constexpr std::int64_t kSequencesAtOnce = 48;

// In floats: two states and up to four gates for each sequence.
constexpr std::int64_t recurrent_scratch_size(std::int64_t rows, std::int64_t hidden) {
  return (rows < kSequencesAtOnce ? rows : kSequencesAtOnce) * 6 * round_up(hidden, kColumnPadding);
}

struct RecurrentKernels {
  void (*run)(const RecurrentLayer& layer, const Sequences& sequences, float* scratch);
};

KAON_DISPATCH(RecurrentKernels, recurrent_kernels)

}  // namespace kaon::kernels
