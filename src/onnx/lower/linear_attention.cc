#include <algorithm>

#include "onnx/lower/attention.h"
#include "onnx/lower/host_results.h"

namespace kaon::onnx {
namespace {

// Input `index` as [batch, head, token, feature].
Value heads_of(NodeContext& node, Builder& b, std::size_t index, std::int64_t given, const Dim& wanted) {
  return repeat_heads(b, split_heads(b, b.cast(node.input(index), DataType::Float32), given), wanted);
}

Value linear_attention(NodeContext& node, Builder& b) {
  const std::size_t rule = node.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  if (node.has_input(4) != (rule < 2) || node.has_input(5) != (rule % 2 == 0)) {
    invalid_model("the update rule does not fit the decay and beta that are given");
  }
  const std::int64_t query_heads = node.int_attribute("q_num_heads");
  const std::int64_t key_heads = node.int_attribute("kv_num_heads");
  const std::int64_t value_heads = node.int_attribute("v_num_heads", 0);
  const std::int64_t heads = value_heads == 0 ? key_heads : value_heads;
  const Value values = heads_of(node, b, 2, heads, heads);
  const std::int64_t readers = std::max<std::int64_t>(query_heads / heads, 1);
  const Value queries = heads_of(node, b, 0, query_heads, readers * heads);
  const Value keys = heads_of(node, b, 1, key_heads, heads);
  const Dim batch = values->shape[0], tokens = values->shape[2], columns = values->shape[3];
  const Dim rows = queries->shape[3];
  const Dims per_token = {batch, heads, tokens}, state_shape = {batch, heads, rows, columns};

  const Value state = node.has_input(3) ? b.cast(node.input(3), DataType::Float32)
                                        : filled(b, 0, DataType::Float32, state_shape);
  require_shape(b, state, state_shape, "the past state");
  const Value decays =
      node.has_input(4) ? exp({b, heads_of(node, b, 4, heads, heads)}) : b.scalar(1, DataType::Float32);
  const Value grouped = b.reshape(b.broadcast(queries, {batch, readers * heads, tokens, rows}),
                                  {batch, heads, readers, tokens, rows});
  Values inputs = {state, b.move_axis(grouped, 2, 3), b.broadcast(keys, joined(per_token, {rows})), values,
                   b.broadcast(decays, joined(per_token, {rows}))};
  if (node.has_input(5))
    inputs.push_back(b.broadcast(swap_last_axes(b, b.cast(node.input(5, 3), DataType::Float32)), per_token));

  const auto floats = [](const Dims& shape) { return result_of_shape(DataType::Float32, shape); };
  const Values results =
      b.host(host::built_in(host::AttendLinearly{node.has_output(2)}), inputs,
             {floats(state_shape), floats(joined(per_token, {readers, columns})),
              floats({batch, heads, node.has_output(2) ? tokens : 0, rows, columns}), floats({columns})});
  const DataType state_type = node.input_type(node.has_input(3) ? 3 : 0);
  node.set_output(1, results[0], state_type);
  node.set_output(2, b.move_axis(results[2], 1, 2), state_type);
  const Formula merged(b,
                       b.reshape(b.move_axis(results[1], 1, 2), {batch, tokens, columns * heads * readers}));
  const float scale = node.float_attribute("scale", 0);
  return (scale != 0 ? merged.scaled(scale) : merged / sqrt(merged.like(rows))).cast(node.input(0)->type);
}

}  // namespace

Family linear_attention_family() {
  return {"Linear attention", {{kOnnx, "LinearAttention", 27, linear_attention}}};
}

}  // namespace kaon::onnx
