#include "standalone/run.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "standalone/model.h"

namespace kaon::standalone {

Run::Run(const Program& program, MemoryAccount* outer, const Profiler* profiler)
    : program_(program),
      frame_{.registers = program.registers_.initial_registers(),
             .account = outer != nullptr ? outer : &account_},
      nested_(program.max_operands_, program.max_batch_rank_),
      scratch_(frame_.account),
      views_(program.outputs_.size()),
      profiler_(profiler) {
  for (const graph::TensorPointer& constant : program.constants_) frame_.add_space(constant.get());
  while (spare_outputs_.size() < views_.size()) spare_outputs_.emplace_back(frame_.account);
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
  bind(input, input_view(port.name.c_str(), port.type, data, count, shape));
}

void Run::execute(OutputAllocator* outputs) {
  if (account_.finds_waste()) free_memory();
  FloatControl control;
  outputs_ = outputs;
  control_ = &control;
  try {
    report_exhaustion([this] { program_.execute(*this); });
  } catch (const Error& error) {
    const Step* failed = std::exchange(step_, nullptr);
    if (failed == nullptr || !failed->planned.origin) throw;
    fail(error.code(), *failed->planned.origin, ": ", error.what());
  }
  control_ = nullptr;
}

std::span<const TensorView> Run::run(std::span<const TensorView> inputs) {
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
  GrowingBuffer& memory = frame_.memory[port.space];
  if (holds_an_input(memory)) std::swap(memory, spare_outputs_[output]);
  frame_.spaces[port.space] = memory.reserve(byte_size(port, registers()));
}

// The outputs of one call may be the inputs of the next.
bool Run::holds_an_input(const GrowingBuffer& memory) const {
  return std::ranges::any_of(program_.inputs_,
                             [&](const plan::Port& input) { return memory.contains(space(input.space)); });
}

void Run::free_memory() {
  scratch_.release();
  for (std::unique_ptr<cpu::StepState>& state : frame_.states) state.reset();
  for (std::vector<GrowingBuffer>* buffers : {&frame_.memory, &spare_outputs_}) {
    for (GrowingBuffer& memory : *buffers) {
      if (!holds_an_input(memory)) memory.release();
    }
  }
}

}  // namespace kaon::standalone
