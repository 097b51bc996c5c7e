#include "plan/stage_sizes.h"

#include "base/fail.h"

namespace kaon::plan {

void work_out_sizes(const Plan& plan, const Stage& stage, std::span<const TensorView* const> inputs,
                    std::int64_t* registers) {
  try {
    plan.program.run(stage.sizes, registers);
  } catch (const Error& error) {
    std::string shapes;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      shapes += text(i == 0 ? " (input shapes: '" : ", '", plan.inputs[i].name, "' ",
                     to_string(inputs[i]->shape()), i + 1 == inputs.size() ? ")" : "");
    }
    fail(error.code(), error.what(), shapes);
  }
}

void* allocate_output(const Plan& plan, int output, const std::int64_t* registers, OutputAllocator& outputs) {
  const Port& port = plan.outputs[output];
  const Shape shape = read_shape(port.shape, registers);
  void* data = outputs.allocate(output, port.type, shape);
  if (data == nullptr && shape.element_count() > 0)
    invalid_argument("no memory was given for output ", output);
  return data;
}

}  // namespace kaon::plan
