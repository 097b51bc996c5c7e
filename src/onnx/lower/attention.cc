#include "onnx/lower/attention.h"

#include <cmath>

namespace kaon::onnx {
namespace {

// A mask may stop short of the last keys, which it then hides.
Formula apply_mask(Builder& b, const Formula& scores, Value mask) {
  require_min_rank(mask, 1, "the mask");
  const bool is_boolean = mask->type == DataType::Bool;
  const int last = mask->rank() - 1;
  const Dim keys = size_of_axis(b, scores, 3);
  const Dim given = size_of_axis(b, mask, last);
  if (given != keys) {
    b.require_at_most(given, keys, "the last axis of the mask");
    mask = pad_axis(b, mask, last, 0, keys - given, b.scalar(is_boolean ? 0 : -kInfinity, mask->type));
  }
  return is_boolean ? where({b, mask}, scores, -kInfinity) : scores + b.cast(mask, scores->type);
}

Formula hide_keys(NodeContext& node, Builder& b, Formula scores) {
  if (node.has_input(3)) scores = apply_mask(b, scores, node.input(3));
  const bool is_causal = node.flag("is_causal");
  const std::int64_t left = node.int_attribute("left_window_size", -1);
  const std::int64_t right = is_causal ? 0 : node.int_attribute("right_window_size", -1);
  if (left < 0 && right < 0 && !node.has_input(6)) return scores;

  const Formula key = key_positions(b, scores);
  Formula query = query_positions(b, scores);
  if (node.has_input(4)) query = query + node.input(4, 4)->shape[2];
  if (node.has_input(6)) {
    const Formula length = per_batch(b, node.input(6));
    scores = where(key < length, scores, -kInfinity);
    if (!node.has_input(4)) query = query + (length - scores->shape[2]);
  }
  if (left >= 0) scores = where(key >= query - Dim(left), scores, -kInfinity);
  if (right >= 0) scores = where(key <= (right == 0 ? query : query + Dim(right)), scores, -kInfinity);
  return scores;
}

Value attention(NodeContext& node, Builder& b) {
  const bool is_merged = node.input(0)->rank() == 3;
  const auto heads = [&](std::size_t index, std::string_view count) {
    return is_merged ? split_heads(b, node.input(index), node.int_attribute(count)) : node.input(index, 4);
  };
  const Value queries = heads(0, "q_num_heads");
  const Value keys = after_past(b, node.optional_input(4), heads(1, "kv_num_heads"));
  const Value values = after_past(b, node.optional_input(5), heads(2, "kv_num_heads"));
  node.set_output(1, keys);
  node.set_output(2, TypedValue{values, node.input_type(2)});

  const Formula scores = attention_scores(b, queries, keys, node.float_attribute("scale", 0));
  const Formula capped = soft_cap(scores, node.float_attribute("softcap", 0));
  const Formula masked = hide_keys(node, b, capped);
  const Value probabilities = b.softmax(masked, 3, UndefinedRow::ZeroIfMasked);
  const Values stages = {scores, capped, masked, probabilities};
  const std::int64_t stage = node.int_attribute("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages)) invalid_model("qk_matmul_output_mode is ", stage);
  node.set_output(3, stages[stage]);

  const Value result = weigh_values(b, probabilities, b.cast(values, probabilities->type));
  return is_merged ? merge_heads(b, result) : result;
}

Value flex_attention(NodeContext& node, Builder& b) {
  const Value queries = node.input(0, 4);
  const DataType type = node.type_attribute("softmax_precision", queries->type);
  const auto modified = [&](std::string_view graph, Value x) {
    if (!node.has_attribute(graph)) return x;
    const Operands results = node.lower_subgraph(graph, node.region(), {TypedValue{x, type}});
    if (results.size() != 1) invalid_model(graph, " has ", results.size(), " outputs, expected 1");
    require_shape(b, as_tensor(results[0]).value, x->shape, graph);
    return as_tensor(results[0]).value;
  };
  const Formula scores = attention_scores(b, queries, node.input(1, 4), node.float_attribute("scale", 0));
  const Value weights = modified("prob_mod", b.softmax(modified("score_mod", scores.cast(held_as(type))), 3));
  return b.cast(weigh_values(b, weights, b.cast(node.input(2, 4), weights->type)), queries->type);
}

Value rotary_embedding(NodeContext& node, Builder& b) {
  const bool is_merged = node.input(0)->rank() == 3;
  const Value x =
      is_merged ? split_heads(b, node.input(0), node.int_attribute("num_heads")) : node.input(0, 4);
  const std::int64_t rotated = node.int_attribute("rotary_embedding_dim", 0);
  const auto angles = [&](std::size_t index) {
    const Value table =
        node.has_input(3) ? b.gather(node.input(index, 2), node.input(3, 2), 0) : node.input(index, 3);
    b.require_equal(2 * table->shape[2], rotated == 0 ? x->shape[3] : rotated, "twice the width of a cache");
    return b.unsqueeze(table, 1);
  };
  const Value cosines = angles(1);
  const Value result = rotate_features(b, x, cosines, angles(2), node.flag("interleaved"));
  return is_merged ? merge_heads(b, result) : result;
}

}  // namespace

Value split_heads(Builder& b, Value x, std::int64_t heads) {
  if (x->rank() != 3) invalid_model("an input has ", x->rank(), " axes, expected 3");
  if (heads < 1) invalid_model("there are ", heads, " heads");
  const Dims shape = b.shape_of(x);
  return b.transpose(b.reshape(x, {shape[0], shape[1], heads, floor_div(shape[2], heads)}), {0, 2, 1, 3});
}

Value merge_heads(Builder& b, Value x) {
  const Dims shape = b.shape_of(x);
  return b.reshape(b.transpose(x, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

Value repeat_heads(Builder& b, Value x, const Dim& heads) {
  const Dims shape = b.shape_of(x);
  if (b.same(shape[1], heads) || shape[1] == 1) return x;
  const Dim group = floor_div(b.simplify(heads), shape[1]);
  b.require_equal(heads, group * shape[1], "the number of query heads");
  return b.reshape(b.broadcast(b.unsqueeze(x, 2), {shape[0], shape[1], group, shape[2], shape[3]}),
                   {shape[0], heads, shape[2], shape[3]});
}

Value after_past(Builder& b, Value past, Value x) { return past == nullptr ? x : b.concat({past, x}, 2); }

Formula attention_scores(Builder& b, Value queries, Value keys, float scale) {
  b.require_equal(keys->shape[0], queries->shape[0], "the batch size of the keys");
  const Formula product(b, b.matmul(queries, swap_last_axes(b, repeat_heads(b, keys, queries->shape[1]))));
  if (scale != 0) return product.scaled(scale);
  const Dim features = size_of_axis(b, queries, 3);
  if (!features.is_constant()) return product * (1 / sqrt(product.like(features)));
  return product.scaled(1 / std::sqrt(static_cast<double>(features.constant_term())));
}

Formula soft_cap(const Formula& scores, float cap) { return cap > 0 ? tanh(scores / cap) * cap : scores; }

Value weigh_values(Builder& b, Value probabilities, Value values) {
  b.require_equal(values->shape[0], probabilities->shape[0], "the batch size of the values");
  return b.matmul(probabilities, repeat_heads(b, values, probabilities->shape[1]));
}

Formula query_positions(Builder& b, Value scores) { return positions(b, scores->shape[2], 2, 4); }

Formula key_positions(Builder& b, Value scores) { return positions(b, scores->shape[3], 3, 4); }

Formula per_batch(Builder& b, Value x) { return Formula(b, along_axis(b, x, 0, 4)).cast(DataType::Int64); }

Value rotate_features(Builder& b, Value x, Value cosines, Value sines, bool interleaved) {
  const Dims shape = b.shape_of(x);
  const Dim pairs = size_of_axis(b, cosines, 3);
  b.require_at_most(2 * pairs, shape[3], "the number of rotated features");
  const std::int64_t step = interleaved ? 2 : 1;
  const Formula first(b, b.slice(x, 3, 0, pairs, step));
  const Formula second(b, b.slice(x, 3, interleaved ? 1 : pairs, pairs, step));
  const Value real = first * cosines - second * sines;
  const Value imaginary = first * sines + second * cosines;

  Values parts = {real, imaginary};
  if (interleaved) {
    const Value paired = b.concat({b.unsqueeze(real, 4), b.unsqueeze(imaginary, 4)}, 4);
    parts = {b.reshape(paired, joined(subshape(real->shape, 0, 3), {2 * pairs}))};
  }
  if (!b.same(shape[3], 2 * pairs)) parts.push_back(b.slice(x, 3, 2 * pairs, shape[3] - 2 * pairs));
  return b.concat(parts, 3);
}

Family attention_family() {
  return {"Attention",
          {
              {kOnnx, "Attention", 23, attention,
               "The softmax is computed in the inputs' type, float32 at least."},
              {kOnnx, "RotaryEmbedding", 23, rotary_embedding},
              {"ai.onnx.preview", "FlexAttention", 1, flex_attention},
          }};
}

}  // namespace kaon::onnx
