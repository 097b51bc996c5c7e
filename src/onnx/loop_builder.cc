#include "onnx/loop_builder.h"

#include <algorithm>

#include "onnx/form.h"
#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

namespace op = graph::op;

// The body is first lowered for the shapes that the operands start with, and then for whatever it showed to
// vary.
struct Carried {
  // An operand that the body only hands on is captured instead: exporters pass weights so.
  enum class Role : std::uint8_t { Unknown, HandedOn, Changed };

  Form form;
  Role role = Role::Unknown;
  bool operator==(const Carried&) const = default;
};

bool is_same(const Operand& a, const Operand& b) {
  const auto *tensor = std::get_if<TypedValue>(&a), *other = std::get_if<TypedValue>(&b);
  if (tensor != nullptr && other != nullptr)
    return tensor->value == other->value && tensor->type == other->type;
  const auto *sequence = std::get_if<SequencePointer>(&a), *second = std::get_if<SequencePointer>(&b);
  return sequence != nullptr && second != nullptr && *sequence == *second;
}

bool is_true(const Region& region, Value condition) {
  const graph::TensorPointer data = region.known(condition);
  return data && data->values<bool>()[0];
}

class LoopBuilder {
 public:
  LoopBuilder(Region& outer, Value trips, Value starts, const Operands& initial)
      : outer_(outer),
        b_(outer.builder()),
        trips_(trips),
        starts_(starts != nullptr ? starts : b_.scalar(1, DataType::Bool)),
        initial_(initial),
        carried_(initial.size()) {
    for (std::size_t i = 0; i < initial.size(); ++i) include(i, initial[i], b_);
  }

  Operands build(const LoopBody& body) {
    while (true) {
      Region region(outer_, Region::Kind::Loop);
      const Value number = region.body().argument(DataType::Int64, {});
      const Values arguments = declare_arguments(region.body());
      std::span<const Value> parts = arguments;
      Operands given;
      for (std::size_t i = 0; i < carried_.size(); ++i) {
        given.push_back(is_captured(i) ? region.capture(initial_[i], outer_)
                                       : carried_[i].form.put_together(parts));
      }
      const Iteration iteration = body(region, number, given);

      const std::vector<Carried> assumed = carried_;
      for (std::size_t i = 0; i < carried_.size(); ++i) {
        include(i, iteration.carried[i], region.builder());
        const bool hands_on =
            carried_[i].role != Carried::Role::Changed && is_same(given[i], iteration.carried[i]);
        if (hands_on || is_captured(i))
          carried_[i].role = hands_on ? Carried::Role::HandedOn : Carried::Role::Changed;
      }
      if (carried_ == assumed) return finish(region, arguments, iteration);
    }
  }

 private:
  bool is_captured(std::size_t index) const { return carried_[index].role == Carried::Role::HandedOn; }

  void include(std::size_t index, const Operand& operand, const Builder& home) {
    if (!carried_[index].form.include(operand, home, b_.graph().symbols.count())) {
      unsupported("the tensors of carried value ", index, " must have one rank");
    }
  }

  Values declare_arguments(graph::BodyBuilder& body) const {
    Values arguments;
    for (std::size_t i = 0; i < carried_.size(); ++i) {
      if (is_captured(i)) continue;
      for (const auto& [type, shape] : carried_[i].form.parts())
        arguments.push_back(body.argument(type, shape));
    }
    return arguments;
  }

  // How often the body runs, if that is known before it does.
  std::optional<Dim> iteration_count(const Region& region, Value goes_on) const {
    const std::optional<Dims> trips = b_.known_elements(trips_);
    if (!trips || !is_true(outer_, starts_) || !is_true(region, goes_on)) return std::nullopt;
    const Dim count = max(trips->front(), 0);
    return count.range().high <= graph::kMaxAxisSize ? std::optional(count) : std::nullopt;
  }

  static Builder::HostResult appended_result(graph::BodyBuilder& body, Value part,
                                             const std::optional<Dim>& count) {
    Builder::HostResult result{part->type, {}};
    for (const Dim& size : part->shape) {
      // A size that only the body would have checked may be negative if it never runs.
      const std::optional<Dim> outer = body.outer_size(size);
      result.shape.push_back(outer ? std::optional(max(*outer, 0)) : std::nullopt);
    }
    std::optional<Dim>& length = result.shape[0];
    length = length && count ? std::optional(*length * *count) : std::nullopt;
    return result;
  }

  Operands finish(Region& region, const Values& arguments, const Iteration& iteration) const {
    Builder& inner = region.builder();
    const Value goes_on = iteration.goes_on != nullptr ? iteration.goes_on : inner.scalar(1, DataType::Bool);
    Values inputs{trips_, starts_}, outputs{goes_on};
    std::vector<Builder::HostResult> results;
    for (std::size_t i = 0; i < carried_.size(); ++i) {
      if (is_captured(i)) continue;
      carried_[i].form.take_apart(b_, initial_[i], inputs);
      carried_[i].form.take_apart(inner, iteration.carried[i], outputs);
      std::ranges::move(carried_[i].form.parts(), std::back_inserter(results));
    }
    std::vector<bool> appends;
    for (const Value argument : arguments) {
      // What only grows at its end is appended to, and not copied anew in each iteration.
      Value& next = outputs[1 + appends.size()];
      appends.push_back(next->op == graph::Op(op::Concat{0}) && next->input() == argument);
      if (appends.back()) next = inner.concat({next->inputs.begin() + 1, next->inputs.end()}, 0);
    }
    for (const TypedValue& part : iteration.appended) {
      appends.push_back(true);
      outputs.push_back(part.value);
      results.push_back(appended_result(region.body(), part.value, iteration_count(region, goes_on)));
    }
    op::Loop loop{region.body().finish(std::move(outputs), inputs), static_cast<int>(arguments.size()),
                  appends};
    const Values values = b_.call(std::move(loop), std::move(inputs), results);

    std::span<const Value> parts = values;
    Operands finals;
    for (std::size_t i = 0; i < carried_.size(); ++i) {
      finals.push_back(is_captured(i) ? initial_[i] : carried_[i].form.put_together(parts));
    }
    for (std::size_t i = 0; i < parts.size(); ++i)
      finals.emplace_back(TypedValue{parts[i], iteration.appended[i].type});
    return finals;
  }

  Region& outer_;
  Builder& b_;
  Value trips_;
  Value starts_;
  const Operands& initial_;
  std::vector<Carried> carried_;
};

}  // namespace

Operands build_loop(Region& outer, Value trips, Value starts, const Operands& initial, const LoopBody& body) {
  return LoopBuilder(outer, trips, starts, initial).build(body);
}

}  // namespace kaon::onnx
