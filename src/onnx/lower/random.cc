// Random numbers. Each run draws one key for a node, and element i is a hash of the key and i (SplitMix64).
// So the numbers are a formula like any other, and do not depend on how the work is split.
#include <bit>
#include <numbers>

#include "onnx/lower/common.h"
#include "onnx/lower/host_results.h"

namespace kaon::onnx {
namespace {

Value word(Builder& b, std::uint64_t value) { return b.constant(Tensor(TensorView(&value, Shape()))); }

Formula scrambled(Builder& b, const Formula& x) {
  const auto folded = [](const Formula& y, int shift) {
    return y.apply(ScalarOp::Xor, y.apply(ScalarOp::ShiftRight, shift));
  };
  return folded(folded(folded(x, 30) * word(b, 0xBF58476D1CE4E5B9), 27) * word(b, 0x94D049BB133111EB), 31);
}

Formula next_key(NodeContext& node, Builder& b, const host::NextKey& how) {
  const std::string seed = how.is_seeded ? std::to_string(how.seed) : "";
  return {b, b.host(node.shared_among_variants(host::built_in(how), seed), {}, {{DataType::UInt64, {}}})[0]};
}

// In [0, 1), as float32 or float64.
Formula draw_uniform(NodeContext& node, Builder& b, const Dims& shape, DataType type) {
  const Formula key = next_key(
      node, b, {node.has_attribute("seed"), std::bit_cast<std::uint32_t>(node.float_attribute("seed", 0))});
  const Formula position = Formula(b, b.reshape(b.iota(graph::product(shape)), shape)).cast(DataType::UInt64);
  const Formula bits = scrambled(b, (position + 1) * word(b, 0x9E3779B97F4A7C15) + scrambled(b, key));
  const int digits = type == DataType::Float64 ? 53 : 24;
  return bits.apply(ScalarOp::ShiftRight, 64 - digits).cast(type) / (std::int64_t{1} << digits);
}

Value uniform(NodeContext& node, Builder& b, const Dims& shape, DataType type) {
  const double low = node.float_attribute("low", 0);
  return draw_uniform(node, b, shape, type) * (node.float_attribute("high", 1) - low) + low;
}

// By the method of Box and Muller.
Value normal(NodeContext& node, Builder& b, const Dims& shape, DataType type) {
  const Value pairs = draw_uniform(node, b, joined({2}, shape), type);
  const Formula radius = sqrt(-2 * log(1 - Formula(b, pick(b, pairs, 0, 0))));
  const Formula angle = Formula(b, pick(b, pairs, 0, 1)) * (2 * std::numbers::pi);
  return (radius * angle.apply(ScalarOp::Cos)).scaled(node.float_attribute("scale", 1)) +
         node.float_attribute("mean", 0);
}

template <auto kDistribution>
Value generate(NodeContext& node, Builder& b) {
  const bool is_like = node.op_type().ends_with("Like");
  const DataType type = node.type_attribute("dtype", is_like ? node.input_type(0) : DataType::Float32);
  if (!is_floating(type)) invalid_model("random numbers cannot be ", type);
  const Dims shape = is_like ? b.shape_of(node.input(0)) : node.sizes("shape", 0, kAnySize);
  node.set_output(0, kDistribution(node, b, shape, held_as(type)), type);
  return nullptr;
}

Value bernoulli(NodeContext& node, Builder& b) {
  const Value chance = node.input(0);
  if (!is_floating(chance->type)) invalid_model("the probabilities are ", chance->type, ", expected floats");
  node.set_output(0, draw_uniform(node, b, b.shape_of(chance), chance->type) < chance,
                  node.type_attribute("dtype", node.input_type(0)));
  return nullptr;
}

// A sample is the number of classes whose running total of probability its draw has passed.
Value multinomial(NodeContext& node, Builder& b) {
  const Value logits = b.cast(node.input(0, 2), DataType::Float64);
  const Dim last = size_of_axis(b, logits, 1) - 1;
  b.require_at_most(1, last + 1, "the least number of classes");
  const Value totals = b.unsqueeze(b.cumulate(Cumulation::Sum, b.softmax(logits, 1), 1), 1);
  const Dims shape = {logits->shape[0], node.int_attribute("sample_size", 1), 1};
  const Formula draws = draw_uniform(node, b, shape, DataType::Float64) * b.slice(totals, 2, last, 1);
  const Value passed = (draws >= b.slice(totals, 2, 0, last)).cast(DataType::Int32);
  node.set_output(0, b.squeeze(b.reduce(Combine::Sum, passed, {2}), 2),
                  node.type_attribute("dtype", DataType::Int32));
  return nullptr;
}

// The reference fixes what a seed drops, so this one operator has a generator of its own.
Value dropout(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  if (!node.has_input(2) || node.structural_number(2, "the training mode") == 0) {
    if (node.has_output(1))
      node.set_output(1, filled(b, 1, node.version() < 10 ? x->type : DataType::Bool, x->shape));
    return x;
  }
  const Formula key = next_key(
      node, b, {node.has_attribute("seed"), static_cast<std::uint32_t>(node.int_attribute("seed", 0))});
  const Dim count = x->element_count();
  const Value draws =
      b.host(host::built_in(host::Twister{}), {key, b.size(count)}, {{DataType::Float64, {count}}})[0];
  const Formula ratio(b, node.has_input(1) ? as_scalar(b, node.input(1)) : b.scalar(0.5, x->type));
  const Formula mask = ratio.cast(DataType::Float64) <= b.reshape(draws, x->shape);
  node.set_output(1, mask);
  return x * (mask.cast(x->type) / (1 - ratio.cast(x->type)));
}

}  // namespace

Family random_family() {
  constexpr std::string_view kSeed = "A seed repeats a session's series of runs, with Kaon's own numbers.";
  return {"Random numbers",
          {
              {kOnnx, "Bernoulli", 15, bernoulli, kSeed},
              {kOnnx, "Dropout", 1, dropout,
               "In training mode, a seed's first run drops what the reference does."},
              {kOnnx, "Multinomial", 7, multinomial, kSeed},
              {kOnnx, "RandomNormal", 1, generate<normal>, kSeed},
              {kOnnx, "RandomNormalLike", 1, generate<normal>, kSeed},
              {kOnnx, "RandomUniform", 1, generate<uniform>, kSeed},
              {kOnnx, "RandomUniformLike", 1, generate<uniform>, kSeed},
          }};
}

}  // namespace kaon::onnx
