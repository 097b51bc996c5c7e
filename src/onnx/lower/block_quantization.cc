// ONNX Runtime's operators on weights of a few bits, with a scale for each block of them.
#include "graph/shapes.h"
#include "onnx/lower/packing.h"
#include "onnx/lower/quantization.h"

namespace kaon::onnx {
namespace {

std::int64_t bits_of(const NodeContext& node) {
  const std::int64_t bits = node.int_attribute("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) unsupported("weights of ", bits, " bits are not supported");
  return bits;
}

// The first `count` codes in the bytes of the last axis.
Value unpack_codes(Builder& b, Value bytes, std::int64_t bits, const Dim& count) {
  const int last = bytes->rank() - 1;
  b.require_equal(bytes->shape[last], ceil_div(count * bits, 8), "the number of packed bytes");
  const Dims shape = joined(subshape(bytes->shape, 0, last), {bytes->shape[last] * (8 / bits)});
  return b.slice(b.reshape(bit_fields(b, bytes, bits), shape), last, 0, count);
}

Value matmul_bits(NodeContext& node, Builder& b) {
  const auto size = [&](std::string_view name) {
    const std::int64_t value = node.int_attribute(name);
    if (value < 1 || value > INT32_MAX) invalid_model("'", name, "' is ", value);
    return value;
  };
  const std::int64_t bits = bits_of(node), columns = size("N"), depth = size("K"), block = size("block_size");
  if (node.has_input(4) || node.flag("weight_prepacked")) unsupported("reordered weights are not supported");
  const Dim blocks = ceil_div(Dim(depth), block);
  const auto per_block = [&](Value x) { return b.reshape(x, {columns, blocks, 1}); };
  const auto unpacked = [&](Value bytes, const Dim& count) {
    return unpack_codes(b, b.reshape(bytes, {columns, ceil_div(count * bits, 8)}), bits, count);
  };
  Value zero = node.has_input(3) ? node.input(3) : b.scalar(1 << (bits - 1), DataType::UInt8);
  if (node.has_input(3)) zero = per_block(is_floating(zero->type) ? zero : unpacked(zero, blocks));
  const Value codes = b.reshape(unpacked(node.input(1), blocks * block), {columns, blocks, block});
  const Value weights = as_matrix(b, dequantize(node, codes, {per_block(node.input(2)), zero}), 1);
  return Formula(b, b.matmul(node.input(0), swap_last_axes(b, b.slice(weights, 1, 0, depth))))
      .plus_optional(node.optional_input(5));
}

// Only the rows that are gathered are dequantised.
Value gather_blocks(NodeContext& node, Builder& b) {
  const bool is_packed = !std::holds_alternative<Unavailable>(node.operand(0));
  const Value data = codes_input(node, 0), indices = node.input(1);
  const int axis = node.axis_attribute("gather_axis", 0, data->rank());
  const int blocked = node.axis_attribute("quantize_axis", 1, data->rank());
  if (axis == blocked || (is_packed && blocked != data->rank() - 1)) {
    unsupported("gathering along the blocks, or packing across them, is not supported");
  }
  const std::int64_t bits = is_packed ? bits_of(node) : 8, block = node.int_attribute("block_size", 128);
  const auto rows = [&](Value x) { return b.gather(x, flattened(b, indices), axis); };
  const auto codes_of = [&](Value x, const Dim& count) {
    return is_packed ? unpack_codes(b, rows(x), bits, count) : rows(x);
  };
  const Value codes = codes_of(data, data->shape.back() * (8 / bits)),
              scales = rows(node.input(2, data->rank()));
  Value zero = is_packed ? b.scalar(1 << (bits - 1), DataType::UInt8) : nullptr;
  if (node.has_input(3))
    zero = spread_blocks(b, codes_of(codes_input(node, 3), scales->shape.back()), codes, blocked, block);
  const Value y = dequantize(node, codes, {spread_blocks(b, scales, codes, blocked, block), zero});
  return b.reshape(y, graph::splice(codes->shape, axis, axis + 1, indices->shape));
}

}  // namespace

Family block_quantization_family() {
  return {"Weights quantised in blocks",
          {
              {kMicrosoft, "GatherBlockQuantized", 1, gather_blocks, "Integers only."},
              {kMicrosoft, "MatMulNBits", 1, matmul_bits,
               "Runs in float32, on weights that are dequantised at load. No `g_idx`."},
          }};
}

}  // namespace kaon::onnx
