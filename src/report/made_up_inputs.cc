#include "report/made_up_inputs.h"

#include <algorithm>

#include "base/fail.h"

namespace kaon::report {
namespace {

void check_names(const std::vector<TensorInfo>& inputs, const InputSizes& sizes) {
  for (const auto& given : sizes.shapes) {
    if (std::ranges::find(inputs, given.first, &TensorInfo::name) == inputs.end())
      invalid_argument("the model has no input '", given.first, "'");
  }
  for (const auto& given : sizes.axes) {
    const auto has_axis = [&](const TensorInfo& input) {
      return std::ranges::find(input.shape, given.first, &Axis::name) != input.shape.end();
    };
    if (given.first.empty() || std::ranges::none_of(inputs, has_axis))
      invalid_argument("no input has an axis '", given.first, "'");
  }
}

Tensor filled(DataType type, const Shape& shape, int value) {
  if (type == DataType::String) return {std::vector<std::string_view>(shape.element_count()), shape};
  Tensor tensor(type, shape);
  visit_type(type, [&]<class T>(T) {
    std::ranges::fill(tensor.mutable_values<T>(), static_cast<T>(static_cast<float>(value)));
  });
  return tensor;
}

}  // namespace

std::vector<Shape> shapes_of(const std::vector<TensorInfo>& inputs, InputSizes sizes, std::int64_t open) {
  check_names(inputs, sizes);
  for (const TensorInfo& input : inputs) {
    const auto given = sizes.shapes.find(input.name);
    if (given == sizes.shapes.end() || given->second.rank() != input.shape.size()) continue;
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      if (!input.shape[axis].name.empty()) sizes.axes.emplace(input.shape[axis].name, given->second[axis]);
    }
  }
  std::vector<Shape> shapes;
  for (const TensorInfo& input : inputs) {
    std::vector<std::int64_t> axes;
    axes.reserve(input.shape.size());
    for (const Axis& axis : input.shape)
      axes.push_back(axis.size.value_or(sizes.axes.emplace(axis.name, open).first->second));
    shapes.push_back(sizes.shapes.emplace(input.name, Shape(axes)).first->second);
  }
  return shapes;
}

std::vector<std::vector<Tensor>> make_up_inputs(std::vector<TensorInfo> inputs,
                                                std::span<const std::size_t> unranked_inputs,
                                                const InputSizes& sizes) {
  const std::int64_t largest = sizes.axes.empty() && sizes.shapes.empty() ? 2 : 1;
  std::vector<std::vector<Tensor>> calls;
  for (const std::size_t rank : {2, 1, 3, 4}) {
    for (const std::size_t input : unranked_inputs) inputs[input].shape.resize(rank);
    for (std::int64_t open = 1; open <= largest; ++open) {
      const std::vector<Shape> shapes = shapes_of(inputs, sizes, open);
      for (const int value : {0, 1}) {
        std::vector<Tensor>& call = calls.emplace_back();
        for (std::size_t i = 0; i < inputs.size(); ++i)
          call.push_back(filled(inputs[i].type, shapes[i], value));
      }
    }
    if (unranked_inputs.empty()) break;
  }
  return calls;
}

}  // namespace kaon::report
