// A quantisation moves below a Concat, which then holds bytes. One that follows a dequantisation becomes a
// single multiply-add, or nothing, if that gives the same result for each of the 256 codes.
#include <algorithm>
#include <cstring>
#include <ranges>

#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

constexpr std::int64_t kCodes = 256;

// Roundings, and arithmetic with constant scalars, that end in a cast to codes.
class Chain {
 public:
  Chain(Builder& b, Value cast) : b_(b), steps_{cast} {
    constexpr std::size_t kMaxSteps = 8;
    while (steps_.size() < kMaxSteps && take(source())) steps_.push_back(source());
  }

  Value source() const { return steps_.back()->input(); }
  const Values& steps() const { return steps_; }

  Value applied_to(Value x) const {
    for (const Value step : std::views::reverse(steps_)) {
      Values inputs = step->inputs;
      inputs[0] = x;
      x = b_.rebuild(step, std::move(inputs));
    }
    return x;
  }

  // The same, but for where it rounds.
  Value shortened_on(Value x) const {
    const Value line =
        b_.apply(ScalarOp::MulAdd, {x, b_.scalar(slope_, x->type), b_.scalar(offset_, x->type)});
    return b_.cast(b_.apply(ScalarOp::Round, {line}), steps_[0]->type);
  }

 private:
  bool take(Value step) {
    if (!step->is<op::Apply>() || step->type != DataType::Float32) return false;
    if (step->applies(ScalarOp::Round)) return true;
    const std::optional<double> scalar =
        step->inputs.size() == 2 ? scalar_value(b_, step->input(1)) : std::nullopt;
    if (!scalar) return false;
    switch (step->as<op::Apply>()->op) {
      case ScalarOp::Add: offset_ += slope_ * *scalar; return true;
      case ScalarOp::Sub: offset_ -= slope_ * *scalar; return true;
      case ScalarOp::Mul: slope_ *= *scalar; return true;
      case ScalarOp::Div: slope_ /= *scalar; return true;
      default: return false;
    }
  }

  Builder& b_;
  Values steps_;  // the last first
  double slope_ = 1;
  double offset_ = 0;
};

Value requantized(Builder& b, Value cast) {
  const Chain chain(b, cast);
  const Value real = chain.source();
  if (real->type != DataType::Float32 || !real->applies(ScalarOp::Cast) || !holds_codes(real->input()))
    return cast;
  const Value every_code = b.cast(b.iota(kCodes), real->input()->type),
              every_real = b.cast(every_code, real->type);
  const graph::TensorPointer table = b.evaluate(chain.applied_to(every_real));
  const auto agrees = [&](Value other) {
    return other->type == cast->type && std::memcmp(b.evaluate(other)->data(), table->data(), kCodes) == 0;
  };
  if (agrees(every_code)) return real->input();
  return chain.steps().size() > 3 && agrees(chain.shortened_on(every_real)) ? chain.shortened_on(real) : cast;
}

}  // namespace

void requantize(Rewriter& rewriter) {
  if (std::ranges::none_of(rewriter.old_nodes(), holds_codes)) return;
  Builder& b = rewriter.builder();
  rewriter.improve([&](Value node) -> Value {
    if (!node->applies(ScalarOp::Cast) || !holds_codes(node)) return nullptr;
    const Chain chain(b, node);
    const auto* concat = chain.source()->as<op::Concat>();
    const auto feeds_one = [&](Value step) { return rewriter.has_one_use(step->input()); };
    if (concat == nullptr || !std::ranges::all_of(chain.steps(), feeds_one)) return requantized(b, node);
    Values parts = chain.source()->inputs;
    for (Value& part : parts) {
      part = chain.applied_to(part);
      if (part->applies(ScalarOp::Cast)) part = requantized(b, part);
    }
    return b.concat(parts, concat->axis);
  });
}

}  // namespace kaon::rewrite
