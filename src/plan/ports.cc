// Between a caller's tensors and the registers.
#include <array>

#include "base/fail.h"
#include "plan/plan.h"
#include "plan/size_arithmetic.h"

namespace kaon::plan {
namespace {

[[noreturn]] void reject_shape(const RegisterTable& program, const Port& port, const Shape& given) {
  std::string expected;
  for (const Register size : port.shape) {
    const std::optional<std::int64_t> fixed = program.constant(size);
    expected += text(expected.empty() ? "" : ", ", fixed ? text(*fixed) : "?");
  }
  invalid_argument("input '", port.name, "' has shape ", to_string(given), ", expected [", expected, "]");
}

}  // namespace

Shape read_shape(const Registers& sizes, const std::int64_t* registers) {
  if (sizes.size() > Shape::kMaxRank) unsupported("a tensor has more than ", Shape::kMaxRank, " axes");
  std::array<std::int64_t, Shape::kMaxRank> values;  // NOLINT(*-member-init)
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) values[axis] = registers[sizes[axis]];
  return Shape(std::span(values.data(), sizes.size()));
}

std::size_t byte_size(const Port& port, const std::int64_t* registers) {
  auto bytes = static_cast<std::int64_t>(size_of(port.type));
  for (const Register size : port.shape) bytes = sizes::multiply(bytes, registers[size]);
  return static_cast<std::size_t>(bytes);
}

bool bind_input(const RegisterTable& program, const Port& port, const TensorView& tensor,
                std::int64_t* registers) {
  if (tensor.type() != port.type) {
    invalid_argument("input '", port.name, "' has type ", tensor.type(), ", expected ", port.type);
  }
  const Shape& shape = tensor.shape();
  if (shape.rank() != port.shape.size()) reject_shape(program, port, shape);
  if (tensor.data() == nullptr && tensor.size() > 0) invalid_argument("input '", port.name, "' has no data");
  bool changed = false;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    std::int64_t& size = registers[port.shape[axis]];
    if (size == shape[axis]) continue;
    if (program.constant(port.shape[axis])) reject_shape(program, port, shape);
    if (shape[axis] > graph::kMaxAxisSize) {
      invalid_argument("axis ", axis, " of input '", port.name, "' is longer than ", graph::kMaxAxisSize);
    }
    size = shape[axis];
    changed = true;
  }
  return changed;
}

}  // namespace kaon::plan
