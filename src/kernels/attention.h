// One head of float32 attention, in memory that does not grow with queries times keys.
#pragma once

#include <cstdint>

#include "base/scalar_op.h"
#include "kernels/dispatch.h"
#include "kernels/matrix.h"

namespace kaon::kernels {

// Changes a block of scores in place. Its rows are keys and its columns are queries.
class ScoreAdjuster {
 public:
  virtual void adjust(Rows<float> scores, std::int64_t first_key, std::int64_t keys, std::int64_t first_query,
                      std::int64_t queries) const = 0;

 protected:
  ~ScoreAdjuster() = default;
};

// result = softmax(adjust(scale * queries * keys^T)) * values
struct Head {
  std::int64_t query_count;
  std::int64_t key_count;
  std::int64_t key_size;
  std::int64_t value_size;
  Matrix<const float> queries;
  Matrix<const float> keys;
  Matrix<const float> values;
  Rows<float> result;
  float scale;
  UndefinedRow undefined_row;
  const ScoreAdjuster* adjuster;  // may be null
  bool in_pairs = false;          // multiplies in bfloat16; see pairs.h
};

// To be called with subnormals flushed.
struct AttentionKernels {
  // In floats.
  std::int64_t (*scratch_size)(const Head& head);
  void (*attend)(const Head& head, float* scratch);
};

KAON_DISPATCH(AttentionKernels, attention_kernels)

}  // namespace kaon::kernels
