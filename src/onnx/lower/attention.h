// The steps that all attention operators share. Heads are [batch, head, position, feature].
//
// Scores are changed only element by element, from operands that stay small unless the model gives large
// ones, so that the rewrite to streaming attention never needs them in memory.
#pragma once

#include "onnx/lower/common.h"

namespace kaon::onnx {

// From [batch, position, head * feature], and back.
Value split_heads(Builder& b, Value x, std::int64_t heads);
Value merge_heads(Builder& b, Value x);
// Repeats each head in turn until there are `heads`. A lone head is left to broadcast.
Value repeat_heads(Builder& b, Value x, const Dim& heads);

// Appends to a cache of earlier positions, which may be null.
Value after_past(Builder& b, Value past, Value x);

// A `scale` of 0 stands for 1 / sqrt(features). Each head of keys serves a group of query heads.
Formula attention_scores(Builder& b, Value queries, Value keys, float scale);
// cap * tanh(scores / cap), unless `cap` is 0.
Formula soft_cap(const Formula& scores, float cap);
Value weigh_values(Builder& b, Value probabilities, Value values);

// The positions along the scores' last two axes.
Formula query_positions(Builder& b, Value scores);
Formula key_positions(Builder& b, Value scores);
// A vector with an integer for each batch entry, lined up with the scores.
Formula per_batch(Builder& b, Value x);

// Rotates the first pairs of features by the given angles, of which there is one for each pair.
// A pair is two neighbours if `interleaved`, and otherwise one feature from each half.
Value rotate_features(Builder& b, Value x, Value cosines, Value sines, bool interleaved);

}  // namespace kaon::onnx
