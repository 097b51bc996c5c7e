// What every file of lowerings includes: the context, and the tensor idioms that several families share.
#pragma once

#include <limits>
#include <vector>

#include "base/fail.h"
#include "onnx/element_type.h"
#include "onnx/lower/families.h"
#include "onnx/lower/formula.h"
#include "onnx/node_context.h"

namespace kaon::onnx {

using graph::Builder;
using graph::Dim;
using graph::Dims;
using graph::Value;
using graph::Values;

inline constexpr graph::Interval kAnySize = {0, graph::kMaxAxisSize};
inline constexpr std::string_view kExperimental = "Dropped from ONNX, but found in old files.";
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// first, first + 1, ..., end - 1
std::vector<int> axis_range(int first, int end);
// The sizes of the axes from `first` to before `end`, or to the last.
Dims subshape(const Dims& shape, int first, int end);
Dims subshape(const Dims& shape, int first);
Dims joined(Dims front, const Dims& back);

// `subject` names the value in the error: "the bias".
void require_min_rank(Value x, int rank, std::string_view subject);
void require_shape(Builder& b, Value x, const Dims& shape, std::string_view subject);
void require_length(std::string_view attribute, std::size_t length, std::size_t expected);
// The one element of a list.
Dim only_size(const Dims& sizes, std::string_view subject);

Dim size_of_axis(Builder& b, Value x, int axis);
// A tensor of one element, with rank 0.
Value as_scalar(Builder& b, Value x);
// The same for a bool.
Value as_condition(Builder& b, Value x);
Value flattened(Builder& b, Value x);
// As a matrix whose rows are the axes before `axis`.
Value as_matrix(Builder& b, Value x, int axis);
Value swap_last_axes(Builder& b, Value x);
// The same, if the node has that flag set.
Value transposed_if(const NodeContext& node, std::string_view flag, Value x);
// A matrix; a vector is one row.
Value rows_input(const NodeContext& node);
// Removes axes of size 1.
Value drop_axes(Builder& b, Value x, const std::vector<int>& axes);
// Position `index` of an axis, without that axis.
Value pick(Builder& b, Value x, int axis, const Dim& index);
Value reversed(Builder& b, Value x, int axis);
// A constant vector.
template <class Container>
Value list_constant(Builder& b, const Container& values) {
  return b.constant(Tensor(TensorView(values.data(), {std::ssize(values)})));
}
Value strings_constant(Builder& b, std::span<const std::string_view> texts);
// A constant, computed now.
Value stored(Builder& b, Value x);
Value filled(Builder& b, double value, DataType type, Dims shape);

// The elements of `x` along `axis` of a tensor whose other axes have size 1.
Value along_axis(Builder& b, Value x, int axis, int rank);
// 0, 1, ..., count - 1, laid out in the same way.
Formula positions(Builder& b, const Dim& count, int axis, int rank);

// `fill`, a scalar, repeated before and after `x` along an axis. The counts are not negative.
Value pad_axis(Builder& b, Value x, int axis, const Dim& before, const Dim& after, Value fill);

// Cut, or filled with zeros.
Value with_length(Builder& b, Value x, int axis, const Dim& length);

// ONNX's GatherElements.
Value gather_elements(Builder& b, Value data, Value indices, int axis);
Formula log_softmax(Builder& b, Value x, int axis);
// Normalises over the axes from `axis` on, then scales and shifts; `shift` may be null.
Value layer_norm(Builder& b, Value x, int axis, float epsilon, bool centered, Value scale, Value shift);

}  // namespace kaon::onnx
