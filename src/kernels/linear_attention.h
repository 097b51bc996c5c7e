// Recurrent linear attention. Each head keeps a matrix S of `key_width` rows, and for each token
//
//   S = decay * S;  S += key * (rate * (value - key^T S))^T;  result = query^T S
//
// Without rates, the second step adds key * value^T.
#pragma once

#include <cstdint>

namespace kaon::kernels {

struct LinearAttention {
  std::int64_t heads;  // of all batch entries
  std::int64_t tokens;
  std::int64_t readers;  // queries for each head and token
  std::int64_t key_width;
  std::int64_t value_width;

  const float* queries;  // [heads, tokens, readers, key_width]
  const float* keys;     // [heads, tokens, key_width]
  const float* values;   // [heads, tokens, value_width]
  const float* decays;   // [heads, tokens, key_width]
  const float* rates;    // [heads, tokens], or null
  float* states;         // [heads, key_width, value_width], updated in place
  float* results;        // [heads, tokens, readers, value_width]
  float* history;        // [heads, tokens, key_width, value_width], or null
  float* scratch;        // [value_width]
};

void attend_linearly(const LinearAttention& work);

}  // namespace kaon::kernels
