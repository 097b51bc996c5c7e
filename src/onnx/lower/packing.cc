// Small codes packed into words. Both directions regroup digits twice, by way of single bits:
// codes <-> group numbers <-> bits <-> words.
#include "onnx/lower/packing.h"

#include <bit>

#include "onnx/lower/host_results.h"

namespace kaon::onnx {
namespace {

// A number as `count` digits in base `radix`, the least significant first.
struct Digits {
  std::int64_t radix;
  std::int64_t count;
};

Digits group_of(NodeContext& node) {
  if (node.has_attribute("bits")) {
    const std::int64_t bits = node.int_attribute("bits");
    if (bits < 1 || bits > 8) invalid_model("bits is ", bits, ", expected 1 to 8");
    return {std::int64_t{1} << bits, 1};
  }
  const Digits group = {node.int_attribute("radix"), node.int_attribute("group_size")};
  if (group.radix < 2 || group.radix > 256 || group.count < 1)
    invalid_model("radix or group_size is out of range");
  return group;
}

// radix^0 to radix^count.
Dims powers(const Digits& digits) {
  Dims values = {1};
  for (std::int64_t power = 1; std::ssize(values) <= digits.count; values.emplace_back(power)) {
    if (__builtin_mul_overflow(power, digits.radix, &power)) invalid_model("a group does not fit 63 bits");
  }
  return values;
}

Digits bits_of(const Digits& group) {
  const auto largest = static_cast<std::uint64_t>(powers(group).back().constant_term() - 1);
  return {2, static_cast<std::int64_t>(std::bit_width(largest))};
}

Digits bits_of(DataType word) {
  if (word != DataType::UInt8 && word != DataType::UInt32) {
    invalid_model("the words are ", word, ", expected uint8 or uint32");
  }
  return {2, static_cast<std::int64_t>(8 * size_of(word))};
}

Value place_values(Builder& b, const Digits& digits) {
  return b.sizes(powers({digits.radix, digits.count - 1}));
}

// Each number of the last axis becomes its digits.
Value to_digits(Builder& b, Value x, const Digits& digits) {
  Dims shape = b.shape_of(x);
  shape.back() = shape.back() * digits.count;
  return b.reshape(Formula(b, b.unsqueeze(x, x->rank())) / place_values(b, digits) % digits.radix, shape);
}

// The last axis, cut or filled with zeros to the digits of `length` numbers, becomes those numbers.
Value from_digits(Builder& b, Value x, const Digits& digits, const Dim& length) {
  const int last = x->rank() - 1;
  x = with_length(b, x, last, length * digits.count);
  x = b.reshape(x, joined(subshape(x->shape, 0, last), {length, digits.count}));
  return b.squeeze(b.reduce(Combine::Sum, b.mul(x, place_values(b, digits)), {last + 1}), last + 1);
}

// Calls `function` on the input as int64, with the node's axis last.
Value along_rows(NodeContext& node, DataType type, const auto& function) {
  Builder& b = node.builder();
  const Value x = node.input(0);
  const int axis = node.axis_attribute("axis", -1, x->rank());
  const Value rows = b.move_axis(b.cast(x, DataType::Int64), axis, x->rank() - 1);
  return b.move_axis(b.cast(function(rows), type), x->rank() - 1, axis);
}

Value pack(NodeContext& node, Builder& b) {
  const DataType type = node.type_attribute("output_type", DataType::UInt8);
  const Digits group = group_of(node);
  const Digits word = bits_of(type);
  return along_rows(node, type, [&](Value codes) {
    const Value groups = from_digits(b, codes, group, ceil_div(b.shape_of(codes).back(), group.count));
    const Value bits = to_digits(b, groups, bits_of(group));
    return from_digits(b, bits, word, ceil_div(b.shape_of(bits).back(), word.count));
  });
}

Value unpack(NodeContext& node, Builder& b) {
  const Digits group = group_of(node);
  const Digits word = bits_of(node.input(0)->type);
  const Dim count = only_size(node.sizes_input(1, kAnySize), "the count");
  const Dim groups = ceil_div(count, group.count);
  return along_rows(node, DataType::UInt8, [&](Value words) {
    b.require_equal(words->shape.back(), ceil_div(groups * bits_of(group).count, word.count),
                    "the number of words");
    const Value numbers = from_digits(b, to_digits(b, words, word), bits_of(group), groups);
    return b.slice(to_digits(b, numbers, group), words->rank() - 1, 0, count);
  });
}

Value bit_cast(NodeContext& node, Builder& b) {
  const DataType from = node.input_type(0), to = node.type_attribute("to");
  if (size_of(from) != size_of(to)) invalid_model(from, " and ", to, " differ in size");
  node.set_output(0, reinterpreted(b, b.cast(node.input(0), from), to), to);
  return nullptr;
}

}  // namespace

Value bit_fields(Builder& b, Value bytes, std::int64_t bits) {
  const Formula packed(b, b.unsqueeze(bytes, bytes->rank()));
  return packed.apply(ScalarOp::ShiftRight, (Formula(b, b.iota(8 / bits)) * bits).cast(packed->type)) &
         ((1 << bits) - 1);
}

Value reinterpreted(Builder& b, Value x, DataType type) {
  // Integers of one size convert without a change of bits, and a bool must be 0 or 1.
  if (!is_floating(x->type) && !is_floating(type)) return b.cast(x, type);
  return b.host(host::built_in(host::Reinterpret{type}), {x}, {result_of_shape(type, x->shape)})[0];
}

Family packing_family() {
  return {"Bits",
          {{kOnnx, "BitCast", 26, bit_cast}, {kOnnx, "Pack", 29, pack}, {kOnnx, "Unpack", 29, unpack}}};
}

}  // namespace kaon::onnx
