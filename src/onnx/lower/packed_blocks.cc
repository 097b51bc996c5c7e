// DequantizePacked: the block formats of GGUF files.
#include <algorithm>
#include <array>

#include "onnx/lower/packing.h"

namespace kaon::onnx {
namespace {

// Reads the same bytes of every block. Each field is [blocks, some].
struct Blocks {
  Builder& b;
  Value table;

  Formula bytes(std::int64_t offset, std::int64_t count) const {
    return {b, b.slice(table, 1, offset, count)};
  }

  Formula half(std::int64_t offset) const {
    const auto byte = [&](int i) { return bytes(offset + i, 1).cast(DataType::UInt16); };
    return Formula(b, reinterpreted(b, byte(0) + byte(1) * 256, DataType::Float16)).cast(DataType::Float32);
  }

  // Each run of `group` bytes gives its lowest fields, then the next ones, and so on.
  Formula codes(std::int64_t offset, std::int64_t count, std::int64_t bits, std::int64_t group) const {
    const Value fields =
        bit_fields(b, b.reshape(bytes(offset, count), {table->shape[0], count / group, group}), bits);
    return Formula(b, as_matrix(b, swap_last_axes(b, fields), 1)).cast(DataType::Float32);
  }

  Formula signed_bytes(std::int64_t offset, std::int64_t count) const {
    return bytes(offset, count).cast(DataType::Int8).cast(DataType::Float32);
  }

  Formula repeated(Value x, std::int64_t times) const {
    return {b, as_matrix(b, b.broadcast(b.unsqueeze(x, 2), joined(x->shape, {times})), 1)};
  }

  Formula looked_up(const std::array<float, 16>& levels, std::int64_t offset) const {
    return {b, b.gather(list_constant(b, levels), codes(offset, 16, 4, 16).cast(DataType::Int64), 0)};
  }

  Formula five_bits(std::int64_t offset) const {
    return codes(offset + 4, 16, 4, 16) + 16 * codes(offset, 4, 1, 1);
  }
};

Formula q2_k(const Blocks& x) {
  const auto scale = [&](std::int64_t offset, Value factors) {
    return x.repeated(x.half(offset) * x.b.cast(factors, DataType::Float32), 16);
  };
  return scale(80, x.bytes(0, 16) & 15) * x.codes(16, 64, 2, 32) - scale(82, x.bytes(0, 16) / 16);
}

Formula q3_k(const Blocks& x) {
  const Formula scales = x.codes(96, 8, 4, 8) + 16 * x.codes(104, 4, 2, 4) - 32;
  return x.repeated(x.half(108) * scales, 16) * (x.codes(32, 64, 2, 32) + 4 * x.codes(0, 32, 1, 32) - 4);
}

// Eight scales and eight minima of 6 bits lie in 12 bytes.
Formula with_six_bit_scales(const Blocks& x, const Formula& codes) {
  const auto scale = [&](std::int64_t index, const Formula& low) {
    const Formula own = x.bytes(4 + 4 * index, 4);
    return x.repeated(
        x.half(2 * index) * x.b.cast(x.b.concat({own & 63, low + own / 64 * 16}, 1), DataType::Float32), 32);
  };
  return scale(0, x.bytes(12, 4) & 15) * codes - scale(1, x.bytes(12, 4) / 16);
}

Formula q6_k(const Blocks& x) {
  return x.repeated(x.half(208) * x.signed_bytes(192, 16), 16) *
         (x.codes(0, 128, 4, 64) + 16 * x.codes(128, 64, 2, 32) - 32);
}

Formula iq4_nl(const Blocks& x) {
  return x.half(0) *
         x.looked_up({-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113}, 2);
}

// The scale is 2^(e - 128). As two factors, neither is subnormal.
Formula mxfp4(const Blocks& x) {
  const Formula exponent = x.bytes(0, 1).cast(DataType::UInt32);
  const auto power = [&](const Formula& e) {
    return reinterpreted(x.b, (e + 63) * (1 << 23), DataType::Float32);
  };
  return x.looked_up({0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12}, 1) * power(exponent / 2) *
         power((exponent + 1) / 2);
}

struct Format {
  std::string_view name;
  std::int64_t elements;
  std::int64_t bytes;
  Formula (*decode)(const Blocks&);
};

constexpr auto kFormats = std::to_array<Format>({
    {"gguf:q4_0", 32, 18, [](const Blocks& x) { return x.half(0) * (x.codes(2, 16, 4, 16) - 8); }},
    {"gguf:q4_1", 32, 20, [](const Blocks& x) { return x.half(0) * x.codes(4, 16, 4, 16) + x.half(2); }},
    {"gguf:q5_0", 32, 22, [](const Blocks& x) { return x.half(0) * (x.five_bits(2) - 16); }},
    {"gguf:q5_1", 32, 24, [](const Blocks& x) { return x.half(0) * x.five_bits(4) + x.half(2); }},
    {"gguf:q8_0", 32, 34, [](const Blocks& x) { return x.half(0) * x.signed_bytes(2, 32); }},
    {"gguf:q8_1", 32, 36, [](const Blocks& x) { return x.half(0) * x.signed_bytes(4, 32); }},
    {"gguf:q2_k", 256, 84, q2_k},
    {"gguf:q3_k", 256, 110, q3_k},
    {"gguf:q4_k", 256, 144, [](const Blocks& x) { return with_six_bit_scales(x, x.codes(16, 128, 4, 32)); }},
    {"gguf:q5_k", 256, 176,
     [](const Blocks& x) {
       return with_six_bit_scales(x, x.codes(48, 128, 4, 32) + 16 * x.codes(16, 32, 1, 32));
     }},
    {"gguf:q6_k", 256, 210, q6_k},
    {"gguf:iq4_nl", 32, 18, iq4_nl},
    {"gguf:mxfp4", 32, 17, mxfp4},
});

Value dequantize_packed(NodeContext& node, Builder& b) {
  const std::string_view name = node.string_attribute("format");
  const auto* format = std::ranges::find(kFormats, name, &Format::name);
  if (format == kFormats.end()) unsupported("the format '", name, "' is not supported");
  if (node.input_type(0) != DataType::UInt8)
    invalid_model("the input is ", node.input_type(0), ", expected uint8");
  const Dims shape = node.sizes("shape", 1, kAnySize);
  if (shape.empty() || shape.back() != floor_div(shape.back(), format->elements) * format->elements) {
    invalid_model("the last axis must hold whole blocks of ", format->elements);
  }
  const Dim count = floor_div(graph::product(shape), format->elements);
  require_shape(b, node.input(0), {count * format->bytes}, "the input");
  const Value values = format->decode({b, b.reshape(node.input(0), {count, format->bytes})});
  node.set_output(0, b.reshape(values, shape), node.type_attribute("output_dtype", DataType::Float32));
  return nullptr;
}

}  // namespace

Family packed_blocks_family() {
  return {
      "Packed blocks",
      {{kOnnx, "DequantizePacked", 29, dequantize_packed, "Q4_0 to Q8_1, Q2_K to Q6_K, IQ4_NL and MXFP4."}}};
}

}  // namespace kaon::onnx
