#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

enum class Reduction : std::uint8_t { Mean, Sum, None };

Value total(Builder& b, Value x) { return as_scalar(b, b.reduce(Combine::Sum, x, axis_range(0, x->rank()))); }

// `log_probabilities` is [batch, class, rest...], and the labels are [batch, rest...].
Value negative_log_likelihood(NodeContext& node, Builder& b, Value log_probabilities) {
  Dims shape = b.shape_of(log_probabilities);
  shape.erase(shape.begin() + 1);
  require_shape(b, node.input(1), shape, "the labels");
  Formula labels = Formula(b, node.input(1)).cast(DataType::Int64);
  const Formula counts = node.has_attribute("ignore_index")
                             ? !labels.equals(Dim(node.int_attribute("ignore_index")))
                             : Formula(b, filled(b, 1, DataType::Bool, shape));
  labels = where(counts, labels, 0);

  Formula loss = -Formula(b, b.squeeze(gather_elements(b, log_probabilities, b.unsqueeze(labels, 1), 1), 1));
  Formula weights = loss.like(1);
  if (node.has_input(2)) {
    weights = loss.like(b.gather(node.input(2, 1), labels, 0));
    loss = loss * weights;
  }
  loss = where(counts, loss, 0);

  const auto reduction = static_cast<Reduction>(node.choice("reduction", {"mean", "sum", "none"}));
  if (reduction == Reduction::None) return loss;
  if (reduction == Reduction::Sum) return total(b, loss);
  return b.div(total(b, loss), total(b, where(counts, weights, 0)));
}

Value likelihood_loss(NodeContext& node, Builder& b) {
  require_min_rank(node.input(0), 2, "the input");
  return negative_log_likelihood(node, b, node.input(0));
}

Value cross_entropy_loss(NodeContext& node, Builder& b) {
  require_min_rank(node.input(0), 2, "the input");
  const Value log_probabilities = log_softmax(b, node.input(0), 1);
  node.set_output(1, log_probabilities);
  return negative_log_likelihood(node, b, log_probabilities);
}

}  // namespace

Family loss_family() {
  return {"Losses",
          {
              {kOnnx, "NegativeLogLikelihoodLoss", 12, likelihood_loss},
              {kOnnx, "SoftmaxCrossEntropyLoss", 12, cross_entropy_loss},
          }};
}

}  // namespace kaon::onnx
