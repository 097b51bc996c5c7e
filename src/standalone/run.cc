#include "standalone/run.h"

#include <algorithm>
#include <new>
#include <utility>

#include "base/fail.h"
#include "base/float_control.h"

namespace kaon::standalone {

Run::Run(const Program& program)
    : program_(program),
      nested_(program.max_operands_, program.max_batch_rank_),
      spare_outputs_(program.outputs_.size()),
      views_(program.outputs_.size()) {
  frame_.registers = program.registers_.initial_registers();
  frame_.memory.resize(program.constants_.size());
  frame_.states.resize(program.constants_.size());
  for (const graph::TensorPointer& constant : program.constants_) {
    frame_.spaces.push_back(cpu::address_of(constant ? constant->data() : nullptr));
  }
}

Run::~Run() = default;

void Run::bind(std::size_t input, const TensorView& tensor) {
  const plan::Port& port = program_.inputs_[input];
  bind_input(program_.registers_, port, tensor, registers());
  frame_.spaces[port.space] = cpu::address_of(tensor.data());
}

void Run::bind(std::size_t input, const void* data, std::size_t count,
               std::initializer_list<std::int64_t> shape) {
  const plan::Port& port = program_.inputs_[input];
  // Sizes that the last call had have been checked.
  bool known = data != nullptr;
  std::size_t product = 1;
  const plan::Register* axis = port.shape.data();
  for (const std::int64_t size : shape) {
    known &= size == frame_.registers[*axis++] && !__builtin_mul_overflow(product, size, &product);
  }
  if (known && product == count) {
    frame_.spaces[port.space] = cpu::address_of(data);
    return;
  }
  const TensorView tensor(port.type, data, shape);
  if (tensor.size() != count) {
    invalid_argument("input '", port.name, "' has ", count, " elements, expected ", tensor.size(),
                     " for shape ", to_string(tensor.shape()));
  }
  bind(input, tensor);
}

void Run::execute(OutputAllocator* outputs) {
  FloatControl control;
  outputs_ = outputs;
  control_ = &control;
  try {
    program_.execute(*this);
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::OutOfMemory, "out of memory");
  }
  control_ = nullptr;
}

std::span<const TensorView> Run::run(std::span<const TensorView> inputs) {
  if (inputs.size() != program_.inputs_.size()) {
    invalid_argument(inputs.size(), " inputs were given, expected ", program_.inputs_.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) bind(i, inputs[i]);
  execute();
  std::ranges::transform(program_.outputs_, views_.begin(), [this](const plan::Port& port) {
    return TensorView(port.type, space(port.space), plan::read_shape(port.shape, registers()));
  });
  return views_;
}

void Run::inherit(const cpu::Frame& outer) {
  outer_meter_ = outer.meter;
  std::copy_n(outer.registers.begin(), program_.inherited_symbols_, frame_.registers.begin());
}

void Run::run(std::span<const TensorView* const> inputs, OutputAllocator& outputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) bind(i, *inputs[i]);
  execute(&outputs);
}

void Run::allocate_output(std::size_t output) {
  const plan::Port& port = program_.outputs_[output];
  if (outputs_ != nullptr) {
    frame_.spaces[port.space] =
        cpu::address_of(outputs_->allocate(output, port.type, plan::read_shape(port.shape, registers())));
    return;
  }
  // The outputs of one call may be the inputs of the next.
  GrowingBuffer& memory = frame_.memory[port.space];
  const auto is_inside = [&](const plan::Port& input) { return memory.contains(space(input.space)); };
  if (std::ranges::any_of(program_.inputs_, is_inside)) std::swap(memory, spare_outputs_[output]);
  auto bytes = static_cast<std::int64_t>(size_of(port.type));
  for (const plan::Register size : port.shape) bytes = plan::sizes::multiply(bytes, frame_.registers[size]);
  reserve(port.space, bytes);
}

void Run::operator()(const Step& step, std::int64_t first, std::int64_t rows,
                     std::initializer_list<cpu::Cursor> operands) {
  control_->flush_subnormals(step.flushes_subnormals);
  const cpu::Block block{rows, operands.begin(), registers(), scratch_, frame_, first};
  try {
    if (step.planned.batch.size() == 1) {
      step.routine->run(block);
    } else {
      nested_.run(step.planned, *step.routine, block);
    }
  } catch (const Error& error) {
    if (!step.planned.origin) throw;
    fail(error.code(), *step.planned.origin, ": ", error.what());
  }
}

std::size_t Run::scratch_bytes() const {
  std::size_t total = scratch_.capacity();
  for (const GrowingBuffer& buffer : frame_.memory) total += buffer.capacity();
  for (const GrowingBuffer& buffer : spare_outputs_) total += buffer.capacity();
  for (const auto& state : frame_.states) total += state ? state->scratch_bytes() : 0;
  return total;
}

}  // namespace kaon::standalone
