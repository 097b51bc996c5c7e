#include "kernels/linear_attention.h"

#include <algorithm>

namespace kaon::kernels {
namespace {

// result = vector^T state
void read(const LinearAttention& work, const float* state, const float* vector, float* result) {
  std::fill_n(result, work.value_width, 0.0F);
  for (std::int64_t i = 0; i < work.key_width; ++i, state += work.value_width) {
    for (std::int64_t j = 0; j < work.value_width; ++j) result[j] += vector[i] * state[j];
  }
}

// `step` counts the tokens of all heads.
void update(const LinearAttention& work, float* state, std::int64_t step) {
  const std::int64_t rows = work.key_width, columns = work.value_width;
  const float* key = work.keys + step * rows;
  const float* value = work.values + step * columns;
  for (std::int64_t i = 0; i < rows; ++i) {
    const float decay = work.decays[step * rows + i];
    for (std::int64_t j = 0; j < columns; ++j) state[i * columns + j] *= decay;
  }
  if (work.rates != nullptr) {
    read(work, state, key, work.scratch);
    for (std::int64_t j = 0; j < columns; ++j)
      work.scratch[j] = work.rates[step] * (value[j] - work.scratch[j]);
    value = work.scratch;
  }
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t j = 0; j < columns; ++j) state[i * columns + j] += key[i] * value[j];
  }
}

}  // namespace

void attend_linearly(const LinearAttention& work) {
  const std::int64_t size = work.key_width * work.value_width;
  for (std::int64_t step = 0; step < work.heads * work.tokens; ++step) {
    float* state = work.states + step / work.tokens * size;
    update(work, state, step);
    if (work.history != nullptr) std::copy_n(state, size, work.history + step * size);
    for (std::int64_t query = step * work.readers; query < (step + 1) * work.readers; ++query) {
      read(work, state, work.queries + query * work.key_width, work.results + query * work.value_width);
    }
  }
}

}  // namespace kaon::kernels
