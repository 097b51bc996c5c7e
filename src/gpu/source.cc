#include "gpu/source.h"

#include <algorithm>
#include <bit>
#include <cctype>

#include "gpu/formula.h"

namespace kaon::gpu {
namespace {

using Kind = Launcher::Argument::Kind;

std::string upper(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

bool is_fused(const plan::Operand& operand) { return operand.space == plan::kTileSpace; }

}  // namespace

Source::Source(const RoutineContext& context, std::string name, int threads)
    : context_(context), kernel_{std::move(name), threads} {
  define_size("ROWS", context.step.batch);
  include("common.kernel");
}

std::string Source::argument(Launcher::Argument wanted) {
  // Addresses are not merged, so that steps differ in their text only if they differ in their work.
  const bool merges = wanted.kind == Kind::Size;
  auto known = merges ? std::ranges::find(arguments_, wanted) : arguments_.end();
  if (known == arguments_.end()) known = arguments_.insert(known, wanted);
  return text("arguments[", known - arguments_.begin(), ']');
}

std::string Source::size(Register reg) {
  // One that does not fit is never used: it is the stride of a single element, or the run is refused.
  if (const auto value = context_.constant(reg)) return text('(', static_cast<std::int32_t>(*value), ')');
  return text("int(", argument({Kind::Size, 0, reg}), ')');
}

std::string Source::wide_size(Register reg) {
  const auto value = context_.constant(reg);
  return text("i64(", value ? text(static_cast<std::uint64_t>(*value), "ul") : argument({Kind::Size, 0, reg}),
              ')');
}

void Source::define_size(std::string_view name, const plan::Registers& factors) {
  std::string product;
  for (const Register factor : factors) product += text(product.empty() ? "" : " * ", size(factor));
  define(name, factors.empty() ? "1" : text('(', product, ')'));
}

void Source::define_address(std::string_view name, Address address) {
  define(name, argument({Kind::Fixed, address}));
}

void Source::define_unit(std::string_view name, const plan::Weights& weights) {
  const auto bits = std::bit_cast<std::uint32_t>(1 / scale_for_halves(*weights.tensor));
  define(name, text("uintBitsToFloat(uint(", argument({Kind::Fixed, bits}), "))"));
}

void Source::define_given(std::string_view name, std::string_view type) {
  define(name, text(type, '(', argument({Kind::Given, given_++}), ')'));
}

void Source::define_window() {
  auto next = context_.step.sizes.begin();
  for (int axis = 0; axis < graph::Window::kMaxAxes; ++axis) {
    for (const char* name : {"INPUTS", "OUTPUTS", "BEFORE", "TAPS", "STRIDE", "DILATION"}) {
      define(text(name, axis), size(*next++));
    }
  }
  include("window.kernel");
}

void Source::check_indices() {
  define("STATUS", argument({Kind::Status}));
  define_address("STEP_NUMBER", context_.loader.number_step(context_.step.origin));
}

void Source::add_shared(std::string_view type, std::string name, std::int64_t count) {
  kernel_.shared.push_back({std::string(type), std::move(name), std::max<std::int64_t>(count, 1)});
}

void Source::include(std::string_view file) {
  if (included_.insert(file).second) code_ += kernel_file(file);
}

std::string Source::place_of(const plan::Operand& operand) {
  return argument({Kind::Place, static_cast<std::uint64_t>(operand.space), operand.offset});
}

void Source::describe(const std::string& name, const plan::Step& step, const plan::Operand& operand) {
  const std::string prefix = upper(name);
  kernel_.uses_float64 |= operand.type == DataType::Float64;
  define(prefix + "_TYPE", held_as(operand.type));
  for (std::size_t axis = 0; axis < operand.shape.size(); ++axis) {
    define(text(prefix, "_SIZE", axis), size(operand.shape[axis]));
    define(text(prefix, "_STRIDE", axis), size(operand.strides[axis]));
  }
  // A fused value lies nowhere, so its offsets count from the start of its buffer.
  const std::string start =
      is_fused(operand) ? text(size(operand.offset), " / ", size_of(operand.type)) : "0";
  code_ += text("INLINE int ", name, "_row(int row) {\n  int offset = ", start, ";\n");
  for (std::size_t axis = step.batch.size() - 1; axis > 0; --axis) {
    const std::string length = size(step.batch[axis]);
    code_ += text("  offset += modulo(row, ", length, ") * ", size(operand.batch_strides[axis]),
                  ";\n  row = quotient(row, ", length, ");\n");
  }
  code_ += text("  return offset + row * ", size(operand.batch_strides[0]), ";\n}\n");
}

void Source::add_load(const std::string& name, const plan::Operand& operand) {
  define(upper(name) + "_ADDRESS", place_of(operand));
  code_ += text("INLINE ", held_as(operand.type), ' ', name, "_load(int offset) { return load_", operand.type,
                "(advance(", upper(name), "_ADDRESS, offset, ", size_of(operand.type), ")); }\n");
}

void Source::read(const std::string& name, std::size_t operand) {
  const plan::Operand& x = context_.operand(operand);
  describe(name, context_.step, x);
  if (is_fused(x)) {
    add_map(text(held_as(x.type), ' ', name, "_load(int row)"), *context_.producer, "before");
  } else {
    add_load(name, x);
  }
}

void Source::fetch_chunks(const std::string& name, std::size_t operand) {
  add_fetch(name, context_.operand(operand).type);
}

void Source::read_chunks(const std::string& name, const plan::Step& step, std::size_t operand) {
  describe(name, step, step.operands[operand]);
  add_load(name, step.operands[operand]);
  add_fetch(name, step.operands[operand].type);
}

void Source::add_fetch(const std::string& name, DataType type) {
  include("chunk.kernel");
  code_ += text("INLINE Fetched ", name, "_fetch(int offset, int stride, int count) { return fetch_", type,
                "(advance(", upper(name), "_ADDRESS, offset, ", size_of(type), "), stride, count); }\n",
                "INLINE uvec4 ", name, "_chunk(Fetched fetched) { return chunk_of_", type, "(fetched); }\n");
}

void Source::add_formula(const std::string& signature, const graph::Expression& expression,
                         const std::vector<std::string>& operands) {
  kernel_.uses_float64 |= uses_float64(expression);
  include("scalar.kernel");
  include("math.kernel");
  code_ += text("INLINE ", signature, " {\n", print_formula(expression, operands), "}\n");
}

void Source::add_map(const std::string& signature, const plan::Step& map, const std::string& prefix) {
  std::vector<std::string> operands;
  for (const plan::Operand& operand : std::span(map.operands).first(map.operands.size() - 1)) {
    const std::string name = text(prefix, operands.size());
    operands.push_back(is_fused(operand) ? "value" : text(name, "_load(", name, "_row(row))"));
    if (is_fused(operand)) continue;
    describe(name, map, operand);
    add_load(name, operand);
  }
  add_formula(signature, std::get<graph::op::Map>(map.op).expression, operands);
}

void Source::write_result() {
  const plan::Step* consumer = context_.consumer;
  const plan::Operand& stored = consumer == nullptr ? context_.result() : consumer->operands.back();
  describe("y", context_.step, context_.result());
  define("Y_FINAL", held_as(stored.type));
  define("Y_ADDRESS", place_of(stored));
  define("Y_BYTES", size_of(stored.type));
  define("Y_IS_FLOAT32", stored.type == DataType::Float32);
  define("Y_IS_FLOAT16", stored.type == DataType::Float16);
  if (consumer == nullptr) {
    define("y_value(offset, value)", "(value)");
    define("y_place(offset)", "(offset)");
  } else {
    add_map("Y_FINAL y_value(int row, Y_TYPE value)", *consumer, "after");
    describe("stored", *consumer, stored);
    define("y_place(offset)", "stored_row(offset)");
  }
  code_ += text("INLINE void y_put(int offset, Y_FINAL value) { store_", stored.type,
                "(advance(Y_ADDRESS, y_place(offset), Y_BYTES), value); }\n",
                "INLINE void y_store(int offset, Y_TYPE value) { y_put(offset, y_value(offset, value)); }\n");
}

Launcher Source::finish(std::string_view file) {
  include(file);
  kernel_.body = macros_ + code_;
  kernel_.argument_count = static_cast<int>(arguments_.size());
  return {context_.loader.kernel(kernel_), arguments_};
}

}  // namespace kaon::gpu
