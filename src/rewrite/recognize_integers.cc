// A product of quantised values becomes an IntegerProduct, which then takes in what follows it: scales, a
// bias, a rectifier, and the next quantisation.
#include <algorithm>
#include <cmath>

#include "graph/elements.h"
#include "graph/integer_product.h"
#include "graph/shapes.h"
#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

using Product = op::IntegerProduct;

// Its inputs around the zero of x.
constexpr std::size_t kStart = Product::kZero - 1, kScale = Product::kZero + 1, kShift = Product::kZero + 2;

class IntegerRecognizer {
 public:
  explicit IntegerRecognizer(Rewriter& rewriter) : rewriter_(rewriter), b_(rewriter.builder()) {}

  Value recognize(Value node) {
    if (node->is<op::MatMul>()) return from_matmul(node);
    if (node->applies(ScalarOp::Cast))
      return node->type == DataType::Float32 ? as_floats(node) : as_codes(node);
    if (!node->is<op::Apply>() || node->inputs.size() != 2 || node->type != DataType::Float32) return nullptr;
    const Value taken = take_in(node, 0);
    return taken == nullptr && (node->applies(ScalarOp::Add) || node->applies(ScalarOp::Mul))
               ? take_in(node, 1)
               : taken;
  }

 private:
  Value from_matmul(Value node) {
    const Value weights = node->input(1);
    const Dims matrix(weights->shape.end() - 2, weights->shape.end());
    if (!weights->is_constant || weights->element_count() != graph::product(matrix)) return nullptr;
    return integer_product(b_, node->input(0), b_.reshape(weights, graph::splice(matrix, 0, 0, Dims{1})), {},
                           1, node->shape);
  }

  // The product that gives all of `node`'s operand `x`, and nothing else.
  Value product_under(Value node, Value x, DataType type) const {
    const Value product = sole_producer(rewriter_, node, x);
    return product != nullptr && product->is<Product>() && product->type == type ? product : nullptr;
  }

  Value in_place_of(Value node, Value product, const Product& changed, Values inputs) {
    return b_.reshape(b_.emit(changed, std::move(inputs), node->type, product->shape), node->shape);
  }

  Value as_floats(Value node) {
    const Value product = product_under(node, node->input(), DataType::Int32);
    if (product == nullptr) return nullptr;
    Values inputs = product->inputs;
    for (const int identity : {1, 0}) inputs.push_back(b_.reshape(b_.scalar(identity, node->type), {1}));
    return in_place_of(node, product, *product->as<Product>(), std::move(inputs));
  }

  // cast(round(product) + zero)
  Value as_codes(Value node) {
    if (!holds_codes(node)) return nullptr;
    const auto [rounded, zero] =
        with_scalar(b_, node->input(), ScalarOp::Add).value_or(WithScalar{node->input(), 0});
    const graph::Interval limits = graph::limits_of(node->type);
    if (!rounded->applies(ScalarOp::Round) || zero != std::floor(zero) ||
        zero < static_cast<double>(limits.low) || zero > static_cast<double>(limits.high) ||
        !rewriter_.has_one_use(rounded) || !rewriter_.has_one_use(node->input())) {
      return nullptr;
    }
    const Value product = product_under(node, rounded->input(), DataType::Float32);
    if (product == nullptr) return nullptr;
    Product changed = *product->as<Product>();
    changed.result_zero = static_cast<int>(zero);
    return in_place_of(node, product, changed, product->inputs);
  }

  Value take_in(Value node, std::size_t side) {
    const Value product = product_under(node, node->input(side), DataType::Float32);
    if (product == nullptr) return nullptr;
    const Value other = node->input(1 - side);
    if (other->element_count() != other->shape.back()) return nullptr;
    const Value vector = b_.reshape(other, {other->shape.back()});
    const ScalarOp op = node->as<op::Apply>()->op;
    Product changed = *product->as<Product>();
    Values inputs = product->inputs;
    Value &scale = inputs[kScale], &shift = inputs[kShift];
    if (op == ScalarOp::Max && scalar_value(b_, other) == 0.0) {
      changed.rectify = true;
    } else if ((op == ScalarOp::Mul || op == ScalarOp::Div) && (!changed.rectify || is_positive(vector))) {
      const bool has_shift = scalar_value(b_, shift) != 0.0;
      if (has_shift && !is_tame(b_, op, vector)) return nullptr;
      scale = b_.apply(op, {scale, vector});
      if (has_shift) shift = b_.apply(op, {shift, vector});
    } else if (op != ScalarOp::Add || changed.rectify) {
      return nullptr;
    } else if (const Value steps = scalar_value(b_, shift) == 0.0 ? whole_steps(vector, scale) : nullptr) {
      inputs[kStart] = b_.add(inputs[kStart], steps);
    } else {
      shift = b_.add(shift, vector);
    }
    return in_place_of(node, product, changed, std::move(inputs));
  }

  bool is_positive(Value vector) {
    const graph::TensorPointer data = b_.evaluate(vector);
    return data != nullptr &&
           std::ranges::all_of(data->values<float>(), [](float value) { return value > 0; });
  }

  // A bias that is a whole multiple of the scale was quantised with it, and joins the sums exactly.
  Value whole_steps(Value bias, Value scale) {
    constexpr float kRounding = 4e-7F, kMostSteps = 1 << 21;
    if (!bias->is_constant || !scale->is_constant) return nullptr;
    const graph::TensorPointer ratios = b_.evaluate(b_.div(bias, scale));
    Tensor steps(DataType::Int32, ratios->shape());
    auto next = steps.mutable_values<std::int32_t>().begin();
    for (const float ratio : ratios->values<float>()) {
      const float whole = std::round(ratio);
      if (!(std::abs(ratio) < kMostSteps && std::abs(ratio - whole) <= kRounding * std::abs(ratio)))
        return nullptr;
      *next++ = static_cast<std::int32_t>(whole);
    }
    return b_.constant(std::move(steps));
  }

  Rewriter& rewriter_;
  Builder& b_;
};

}  // namespace

void recognize_integers(Rewriter& rewriter) {
  if (std::ranges::none_of(rewriter.old_nodes(), holds_codes)) return;
  IntegerRecognizer recognizer(rewriter);
  rewriter.improve([&](Value node) { return recognizer.recognize(node); });
}

}  // namespace kaon::rewrite
