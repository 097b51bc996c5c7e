// Operators that prepare features.
#include <cmath>

#include "onnx/lower/ml.h"

namespace kaon::onnx {
namespace {

// A list with one value for all features, or one for each.
Value per_feature(Builder& b, Value x, Value list, std::string_view subject) {
  if (list->shape[0] == 1) return as_scalar(b, list);
  require_min_rank(x, 1, "the input");
  b.require_equal(x->shape.back(), list->shape[0], text("the number of features for ", subject));
  return list;
}

Value scaler(NodeContext& node, Builder& b) {
  Formula x(b, node.input(0));
  if (x->type != DataType::Float64) x = x.cast(DataType::Float32);
  for (const auto& [name, op] : {std::pair("offset", ScalarOp::Sub), std::pair("scale", ScalarOp::Mul)}) {
    const auto values = node.floats_attribute(name);
    if (!values.empty()) x = x.apply(op, b.cast(per_feature(b, x, list_constant(b, values), name), x->type));
  }
  return x.cast(DataType::Float32);
}

Value normalizer(NodeContext& node, Builder& b) {
  const Formula x = features_of(node);
  const auto over_rows = [&](Combine combine, Value terms) { return x.like(b.reduce(combine, terms, {1})); };
  const std::size_t kind = node.choice("norm", {"MAX", "L1", "L2"});
  const Formula norm = kind == 0   ? over_rows(Combine::Max, x)
                       : kind == 1 ? over_rows(Combine::Sum, abs(x))
                                   : sqrt(over_rows(Combine::Sum, x * x));
  return b.reshape(x / where(norm.equals(0), norm.like(1), norm), node.input(0)->shape);
}

Value imputer(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  const auto replace = [&](const Formula& is_missing, Value values) {
    return b.select(is_missing, b.cast(per_feature(b, x, values, "the imputed values"), x->type), x);
  };
  if (!is_floating(x->type)) {
    const Value missing = as_scalar(b, list_constant(b, Ints{node.int_attribute("replaced_value_int64", 0)}));
    return replace(x.cast(DataType::Int64).equals(missing),
                   list_constant(b, node.ints_attribute("imputed_value_int64s")));
  }
  const float missing = node.float_attribute("replaced_value_float", 0);
  return replace(std::isnan(missing) ? !x.equals(x) : x.equals(missing),
                 list_constant(b, node.floats_attribute("imputed_value_floats")));
}

Value binarizer(NodeContext& node, Builder& b) {
  const Formula x(b, node.input(0));
  const Formula real = is_floating(x->type) ? x : x.cast(DataType::Float64);
  return (real > node.float_attribute("threshold", 0)).cast(x->type);
}

Value extractor(NodeContext& node, Builder& b) {
  require_min_rank(node.input(0), 1, "the input");
  const Value x = node.input(0)->rank() == 1 ? b.unsqueeze(node.input(0), 0) : node.input(0);
  return b.gather(x, flattened(b, node.input(1)), x->rank() - 1);
}

// Each input is cut, or filled with zeros, to its width.
Value vectorizer(NodeContext& node, Builder& b) {
  const Dims widths = node.sizes("inputdimensions", node.input_count(), kAnySize);
  require_length("inputdimensions", widths.size(), node.input_count());
  Values parts = node.inputs();
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Value x = as_matrix(b, b.cast(parts[i], DataType::Float32), parts[i]->rank() > 1 ? 1 : 0);
    parts[i] = with_length(b, x, 1, widths[i]);
  }
  return b.concat(parts, 1);
}

}  // namespace

Family features_family() {
  return {"Features",
          {
              {kOnnxMl, "ArrayFeatureExtractor", 1, extractor},
              {kOnnxMl, "Binarizer", 1, binarizer},
              {kOnnxMl, "FeatureVectorizer", 1, vectorizer},
              {kOnnxMl, "Imputer", 1, imputer},
              {kOnnxMl, "Normalizer", 1, normalizer},
              {kOnnxMl, "Scaler", 1, scaler},
          }};
}

}  // namespace kaon::onnx
