// The fused operators that ONNX Runtime's transformer optimiser writes.
#include <array>

#include "onnx/lower/attention.h"

namespace kaon::onnx {
namespace {

struct Heads {
  Value queries;
  Value keys;
  Value values;
};

void refuse_inputs_from(NodeContext& node, std::size_t first) {
  for (std::size_t index = first; index < node.input_count(); ++index) {
    if (node.has_input(index)) unsupported("input ", index, " is not supported");
  }
}

// Which keys count: [batch] lengths, [2 * batch] ends and starts, or [batch, key] or [batch, query, key]
// flags.
Formula visible_keys(Builder& b, Value scores, Value mask) {
  const Dim batch = size_of_axis(b, scores, 0);
  if (mask->rank() == 2) return Formula(b, b.unsqueeze(b.unsqueeze(mask, 1), 1)) > 0;
  if (mask->rank() == 3) return Formula(b, b.unsqueeze(mask, 1)) > 0;
  if (mask->rank() != 1) unsupported("a mask with ", mask->rank(), " axes is not supported");
  const Formula key = key_positions(b, scores);
  const Dim length = size_of_axis(b, mask, 0);
  if (b.same(length, batch)) return key < per_batch(b, mask);
  const Dim missing = batch * less(length, 2 * batch);
  b.require_equal(length + missing, 2 * batch, "the number of ends and starts in the mask");
  const Value bounds = pad_axis(b, mask, 0, 0, missing, b.scalar(0, mask->type));
  return (key < per_batch(b, b.slice(bounds, 0, 0, batch))) &
         (key >= per_batch(b, b.slice(bounds, 0, batch, batch)));
}

// `mask` and `bias` may be null. `past` is the number of keys before the first query.
Value attend(NodeContext& node, const Heads& heads, Value mask, Value bias, const Dim& past) {
  Builder& b = node.builder();
  Formula scores = attention_scores(b, heads.queries, heads.keys, node.float_attribute("scale", 0));
  scores = scores.plus_optional(bias);
  if (mask != nullptr) {
    const float filter = node.float_attribute("mask_filter_value", -10000);
    scores = scores + where(visible_keys(b, scores, mask), scores.like(0), filter);
  }
  if (node.flag("unidirectional")) {
    scores = where(key_positions(b, scores) <= query_positions(b, scores) + past, scores, -kInfinity);
  }
  return merge_heads(b, weigh_values(b, b.softmax(scores, 3), heads.values));
}

Heads multi_head_inputs(NodeContext& node, Builder& b) {
  if (node.input(0)->rank() != 3 || !node.has_input(2)) unsupported("packed inputs are not supported");
  const std::int64_t count = node.int_attribute("num_heads");
  std::array<Value, 3> heads{};
  Dim offset = 0;
  for (std::size_t index = 0; index < heads.size(); ++index) {
    Value x = node.input(index);
    if (x->rank() == 4) {  // keys and values that are split already, and have their bias
      heads[index] = x;
      continue;
    }
    const Dim width = node.input(index, 3)->shape[2];
    if (node.has_input(3)) {
      b.require_at_most(offset + width, node.input(3, 1)->shape[0], "the length of bias needed");
      x = b.add(x, b.slice(node.input(3), 0, offset, width));
    }
    offset = offset + width;
    heads[index] = split_heads(b, x, count);
  }
  return {heads[0], heads[1], heads[2]};
}

Value multi_head_attention(NodeContext& node, Builder& b) {
  refuse_inputs_from(node, 8);
  Heads heads = multi_head_inputs(node, b);
  heads.keys = after_past(b, node.optional_input(6), heads.keys);
  heads.values = after_past(b, node.optional_input(7), heads.values);
  node.set_output(1, heads.keys);
  node.set_output(2, heads.values);
  const Dim past = node.has_input(6) ? node.input(6)->shape[2] : 0;
  return attend(node, heads, node.optional_input(4), node.optional_input(5), past);
}

Heads project(NodeContext& node, Builder& b) {
  const Value weights = node.input(1, 2);
  const Dim total = size_of_axis(b, weights, 1);
  const Dims widths = node.has_attribute("qkv_hidden_sizes") ? node.sizes("qkv_hidden_sizes", 0, kAnySize)
                                                             : Dims(3, floor_div(total, 3));
  if (widths.size() != 3) invalid_model("qkv_hidden_sizes has ", widths.size(), " elements, expected 3");
  b.require_equal(total, widths[0] + widths[1] + widths[2], "axis 1 of the weights");
  const Value all = Formula(b, b.matmul(node.input(0, 3), weights)).plus_optional(node.optional_input(2));
  const auto part = [&](const Dim& start, const Dim& width) {
    return split_heads(b, b.slice(all, 2, start, width), node.int_attribute("num_heads"));
  };
  return {part(0, widths[0]), part(widths[0], widths[1]), part(widths[0] + widths[1], widths[2])};
}

Value projecting_attention(NodeContext& node, Builder& b) {
  refuse_inputs_from(node, 6);
  if (node.flag("do_rotary")) unsupported("do_rotary is not supported");
  Heads heads = project(node, b);
  Dim past_length = 0;
  if (node.has_input(4)) {
    const Value past = node.input(4, 5);
    b.require_equal(past->shape[0], 2, "axis 0 of the past");
    past_length = past->shape[3];
    heads.keys = after_past(b, pick(b, past, 0, 0), heads.keys);
    heads.values = after_past(b, pick(b, past, 0, 1), heads.values);
  }
  if (node.has_output(1))
    node.set_output(1, b.concat({b.unsqueeze(heads.keys, 0), b.unsqueeze(heads.values, 0)}, 0));
  return attend(node, heads, node.optional_input(3), node.optional_input(5), past_length);
}

// The positions are [batch, position], or the first alone.
Value rotary_embedding(NodeContext& node, Builder& b) {
  if (node.flag("is_packed_batching")) unsupported("is_packed_batching is not supported");
  const Value cosines = node.input(2, 2);
  const bool is_merged = node.input(0)->rank() == 3;
  std::int64_t heads = node.int_attribute("num_heads", 0);
  if (is_merged && heads == 0) {
    heads = node.structural_size(floor_div(node.input(0)->shape[2], 2 * cosines->shape[1]),
                                 "the number of heads");
  }
  const Value x = is_merged ? split_heads(b, node.input(0), heads) : node.input(0, 4);
  const Value places = node.input(1)->rank() == 2
                           ? node.input(1)
                           : positions(b, x->shape[2], 1, 2) + as_scalar(b, node.input(1));
  const std::int64_t rotated = node.int_attribute("rotary_embedding_dim", 0);
  const Dim pairs = floor_div(rotated == 0 ? size_of_axis(b, x, 3) : rotated, 2);
  const auto angles = [&](Value table) {
    b.require_at_most(pairs, table->shape[1], "the number of rotated pairs");
    return b.unsqueeze(b.gather(b.slice(table, 1, 0, pairs), places, 0), 1);
  };
  const Value selected = angles(cosines);
  const Value result = rotate_features(b, x, selected, angles(node.input(3, 2)), node.flag("interleaved"));
  return is_merged ? merge_heads(b, result) : result;
}

// The cache holds `start` earlier positions of each batch entry, then the new ones, then zeros.
Value update_cache(Builder& b, Value past, Value x, const Formula& start, const Dim& length) {
  const Dims shape = b.shape_of(x);
  const Formula position = positions(b, length, 2, 4);
  const Formula offset = position - start;
  const Value sources =
      b.broadcast(offset.at_most(shape[2] - 1).at_least(0), {shape[0], shape[1], length, shape[3]});
  const Formula fresh = where((offset >= 0) & (offset < shape[2]), {b, gather_elements(b, x, sources, 2)}, 0);
  if (past == nullptr) return fresh;
  const Value padded = pad_axis(b, past, 2, 0, length - past->shape[2], b.scalar(0, past->type));
  return where(offset < 0, {b, padded}, fresh);
}

Heads grouped_inputs(NodeContext& node, Builder& b) {
  const std::int64_t count = node.int_attribute("num_heads");
  const std::int64_t groups = node.int_attribute("kv_num_heads");
  if (node.has_input(1)) {
    return {split_heads(b, node.input(0), count), split_heads(b, node.input(1), groups),
            split_heads(b, node.input(2), groups)};
  }
  if (count < 1 || groups < 1) invalid_model("there are ", count, " query heads and ", groups, " key heads");
  const Value packed = split_heads(b, node.input(0), (Dim(count) + Dim(groups) * 2).constant_term());
  return {b.slice(packed, 1, 0, count), b.slice(packed, 1, count, groups),
          b.slice(packed, 1, count + groups, groups)};
}

Value group_query_attention(NodeContext& node, Builder& b) {
  refuse_inputs_from(node, 11);
  if (node.int_attribute("smooth_softmax", 0) > 0 || node.flag("sliding_window_cache") ||
      !node.flag("causal", true)) {
    unsupported("only causal attention with a plain softmax and a full cache is supported");
  }
  Heads heads = grouped_inputs(node, b);
  const Dim count = size_of_axis(b, heads.queries, 2);
  const Dim total = only_size(node.sizes_input(6, kAnySize), "the total sequence length");
  // Input 5 holds each entry's last position. A first prompt starts at 0, however it is padded.
  const Formula end = per_batch(b, node.input(5)) + 1;
  const Formula start = (end - count) * (1 - equal(count, total));
  const Formula query = positions(b, count, 2, 4) + start;

  if (node.flag("do_rotary")) {
    const Value places = node.has_input(9) ? node.input(9, 2) : drop_axes(b, query, {1, 3});
    const Value cosines = b.unsqueeze(b.gather(node.input(7, 2), places, 0), 1);
    const Value sines = b.unsqueeze(b.gather(node.input(8, 2), places, 0), 1);
    for (Value* x : {&heads.queries, &heads.keys})
      *x = rotate_features(b, *x, cosines, sines, node.flag("rotary_interleaved"));
  }
  const Dim length = node.has_input(3) ? max(total, size_of_axis(b, node.input(3, 4), 2)) : total;
  heads.keys = update_cache(b, node.optional_input(3), heads.keys, start, length);
  heads.values = update_cache(b, node.has_input(3) ? node.input(4, 4) : nullptr, heads.values, start, length);
  node.set_output(1, heads.keys);
  node.set_output(2, heads.values);

  const Value keys = b.slice(heads.keys, 2, 0, total);
  Formula scores = attention_scores(b, heads.queries, keys, node.float_attribute("scale", 0));
  scores = soft_cap(scores, node.float_attribute("softcap", 0)).plus_optional(node.optional_input(10));
  const Formula key = key_positions(b, scores);
  scores = where(key <= query.at_most(end - 1), scores, -kInfinity);
  if (const std::int64_t window = node.int_attribute("local_window_size", -1); window >= 0) {
    scores = where(key > query - Dim(window), scores, -kInfinity);
  }
  const Value probabilities = b.softmax(scores, 3, UndefinedRow::ZeroIfMasked);
  return merge_heads(b, weigh_values(b, probabilities, b.slice(heads.values, 2, 0, total)));
}

Value normalize_features(NodeContext& node, Value x, bool centered, Value scale, Value shift) {
  require_min_rank(x, 1, "the input");
  const float epsilon = node.float_attribute("epsilon", 1e-12F);
  return layer_norm(node.builder(), x, x->rank() - 1, epsilon, centered, scale, shift);
}

template <bool kCentered>
Value skip_layer_normalization(NodeContext& node, Builder& b) {
  const Value sum =
      Formula(b, node.input(0)).plus_optional(node.optional_input(kCentered ? 4 : 3)) + node.input(1);
  node.set_output(3, sum);
  return normalize_features(node, sum, kCentered, node.input(2),
                            kCentered ? node.optional_input(3) : nullptr);
}

Value embed_layer_normalization(NodeContext& node, Builder& b) {
  const Value words = node.input(0, 2);
  const Value places = node.has_input(8) ? node.input(8, 2) : b.iota(words->shape[1]);
  Formula sum(b, b.gather(node.input(2, 2), words, 0));
  sum = sum + b.gather(node.input(3, 2), places, 0);
  if (node.has_input(1)) sum = sum + b.gather(node.input(4, 2), node.input(1, 2), 0);
  node.set_output(2, sum);

  const Value is_token =
      node.has_input(7) ? Formula(b, node.input(7, 2)).equals(1) : filled(b, 0, DataType::Bool, words->shape);
  node.set_output(1, b.squeeze(b.reduce(Combine::Sum, b.cast(is_token, DataType::Int32), {1}), 1));
  return normalize_features(node, sum, true, node.input(5), node.input(6));
}

}  // namespace

Family transformer_family() {
  return {"Fused transformer layers",
          {
              {kMicrosoft, "Attention", 1, projecting_attention,
               "No rotary embedding, and no shared cache buffer."},
              {kMicrosoft, "EmbedLayerNormalization", 1, embed_layer_normalization},
              {kMicrosoft, "GroupQueryAttention", 1, group_query_attention,
               "Causal only. No head sinks, query norms or quantised cache."},
              {kMicrosoft, "MultiHeadAttention", 1, multi_head_attention,
               "No packed inputs, and no shared cache buffer."},
              {kMicrosoft, "RotaryEmbedding", 1, rotary_embedding},
              {kMicrosoft, "SkipLayerNormalization", 1, skip_layer_normalization<true>,
               "No mean or variance outputs."},
              {kMicrosoft, "SkipSimplifiedLayerNormalization", 1, skip_layer_normalization<false>,
               "No mean or variance outputs."},
          }};
}

}  // namespace kaon::onnx
