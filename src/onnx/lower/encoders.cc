// Operators that map categories.
#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/lookup.h"
#include "onnx/lower/host_results.h"
#include "onnx/lower/ml.h"

namespace kaon::onnx {
namespace {

template <class Key>
host::Lookup make_lookup(const Tensor& keys, bool required) {
  const auto given = keys.values<Key>();
  Ints positions(given.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, kernels::KeyOrder(), [&](std::int64_t at) { return given[at]; });
  std::vector<Key> sorted;
  for (const std::int64_t position : positions) sorted.push_back(given[position]);
  const Shape shape{std::ssize(given)};
  return {std::make_shared<const Tensor>(TensorView(sorted, shape)),
          std::make_shared<const Tensor>(TensorView(positions, shape)), required};
}

// What a key that is not listed maps to, as a vector of one.
Value fallback_of(const NodeContext& node, DataType type) {
  Builder& b = node.builder();
  if (node.has_attribute("default_tensor")) {
    return b.reshape(as_scalar(b, b.constant(node.tensor_attribute("default_tensor"))), {1});
  }
  if (type == DataType::String)
    return strings_constant(b, std::array{node.string_attribute("default_string", "_Unused")});
  if (is_floating(type)) return filled(b, node.float_attribute("default_float", -0.F), type, {1});
  return b.cast(list_constant(b, Ints{node.int_attribute("default_int64", -1)}), type);
}

Value translate(const NodeContext& node, Value keys, Value values) {
  Builder& b = node.builder();
  b.require_equal(values->shape[0], keys->shape[0], "the number of values");
  const Value table = b.concat({values, fallback_of(node, values->type)}, 0);
  return b.gather(table, positions_among(b, node.input(0), keys), 0);
}

// The direction follows from the input's type.
Value translate_either_way(const NodeContext& node, Value strings, Value ints) {
  return node.input(0)->type == DataType::String ? translate(node, strings, ints)
                                                 : translate(node, ints, strings);
}

Value category_mapper(NodeContext& node, Builder& b) {
  return translate_either_way(node, strings_constant(b, node.strings_attribute("cats_strings")),
                              list_constant(b, node.ints_attribute("cats_int64s")));
}

Value class_encoder(NodeContext& node, Builder& b) {
  const Value classes = strings_constant(b, node.strings_attribute("classes_strings"));
  return translate_either_way(node, classes, b.iota(classes->shape[0]));
}

Value listed(const NodeContext& node, const std::string& prefix) {
  Builder& b = node.builder();
  if (node.has_attribute(prefix + "tensor"))
    return flattened(b, b.constant(node.tensor_attribute(prefix + "tensor")));
  if (node.has_attribute(prefix + "floats"))
    return list_constant(b, node.floats_attribute(prefix + "floats"));
  return b.constant(strings_or_ints(node, prefix + "strings", prefix + "int64s"));
}

Value label_encoder(NodeContext& node, Builder&) {
  return translate(node, listed(node, "keys_"), listed(node, "values_"));
}

Value one_hot_encoder(NodeContext& node, Builder& b) {
  const Value categories = b.constant(strings_or_ints(node, "cats_strings", "cats_int64s"));
  const Value found = positions_among(b, node.input(0), categories, !node.flag("zeros", true));
  return Formula(b, b.unsqueeze(found, found->rank()))
      .equals(b.iota(categories->shape[0]))
      .cast(DataType::Float32);
}

Value zip_map(NodeContext& node, Builder& b) {
  const auto keys =
      std::make_shared<const Tensor>(strings_or_ints(node, "classlabels_strings", "classlabels_int64s"));
  const Value rows = features_of(node);
  b.require_equal(rows->shape[1], keys->shape()[0], "the number of scores");
  node.set_output(0, Maps{rows, keys});
  return nullptr;
}

}  // namespace

Value positions_among(Builder& b, Value x, Value keys, bool required) {
  if ((x->type == DataType::String) != (keys->type == DataType::String)) {
    invalid_model("the input is ", x->type, ", and the keys are ", keys->type);
  }
  const auto find = [&]<class Key>(Key) {
    constexpr DataType kType = data_type_of<Key>();
    return b.host(host::built_in(make_lookup<Key>(*b.evaluate(b.cast(keys, kType)), required)),
                  {b.cast(x, kType)}, {result_of_shape(DataType::Int64, x->shape)})[0];
  };
  if (keys->type == DataType::String) return find("");
  return is_floating(keys->type) ? find(0.0) : find(std::int64_t{0});
}

Family encoders_family() {
  return {"Categories",
          {
              {kOnnxMl, "CategoryMapper", 1, category_mapper},
              {kOnnxMl, "LabelEncoder", 1, class_encoder},
              {kOnnxMl, "LabelEncoder", 2, label_encoder},
              {kOnnxMl, "OneHotEncoder", 1, one_hot_encoder},
              {kOnnxMl, "ZipMap", 1, zip_map, "Its result can only be an output of the model."},
          }};
}

}  // namespace kaon::onnx
