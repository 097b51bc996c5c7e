#include "report/variants.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "base/tensor_values.h"
#include "report/made_up_inputs.h"

namespace kaon::report {
namespace {

// The inputs of a call, in the model's order.
using Call = std::vector<const TensorView*>;

std::string question_of(const onnx::ImportedModel& model) {
  if (!model.is_question) return "";
  if (model.graph.outputs.empty()) {
    std::string names;
    for (const std::size_t input : model.unranked_inputs)
      names += text(names.empty() ? "'" : ", '", model.inputs[input].name, "'");
    return "the number of axes of " + names;
  }
  const graph::Value value = model.graph.outputs[0];
  if (const auto* input = value->as<graph::op::Input>())
    return text("input '", model.inputs[input->index].name, "'");
  return value->origin ? "a value in " + *value->origin : "a size";
}

class Explorer {
 public:
  // With made-up calls, a path that fails is left out.
  Explorer(const OpenedModel& model, bool is_guessing, std::size_t most)
      : model_(model), is_guessing_(is_guessing), leaves_left_(most) {}

  Guess explore(onnx::ImportedModel root, const std::vector<Call>& calls) && {
    add({}, std::move(root), calls);
    return {std::move(variants_),
            failure_.value_or(Error(ErrorCode::InvalidArgument, "too many were tried"))};
  }

 private:
  static constexpr int kMostGuessedImports = 64;

  struct Choice {
    graph::TensorPointer answer;
    std::vector<Call> calls;
  };

  // Returns whether it leads to a leaf.
  bool add(Fork fork, onnx::ImportedModel imported, const std::vector<Call>& calls) {
    const std::size_t index = variants_.size();
    fork.question = question_of(imported);
    const std::vector<Choice> choices =
        imported.is_question ? choices_of(imported, calls) : std::vector<Choice>();
    variants_.push_back({std::move(fork), std::move(imported)});
    if (!variants_[index].is_question()) {
      --leaves_left_;
      return true;
    }
    bool leads_on = false;
    for (const Choice& choice : choices) {
      if (is_guessing_ && (leaves_left_ == 0 || ++imports_ > kMostGuessedImports)) break;
      answers_.push_back(choice.answer);
      std::optional<onnx::ImportedModel> next;
      attempt([&] { next = model_.import(answers_); });
      if (next && add({index, choice.answer}, std::move(*next), choice.calls)) leads_on = true;
      answers_.pop_back();
    }
    if (!leads_on) variants_.pop_back();
    return leads_on;
  }

  std::vector<Choice> choices_of(const onnx::ImportedModel& question, const std::vector<Call>& calls) {
    std::vector<Choice> choices;
    const auto choose = [&](const TensorView& answer) -> Choice& {
      const auto known =
          std::ranges::find_if(choices, [&](const Choice& c) { return are_identical(*c.answer, answer); });
      return known != choices.end() ? *known : choices.emplace_back(std::make_shared<const Tensor>(answer));
    };
    if (question.graph.outputs.empty()) {
      for (const Call& call : calls) {
        std::vector<std::int64_t> ranks;
        ranks.reserve(question.unranked_inputs.size());
        for (const std::size_t input : question.unranked_inputs)
          ranks.push_back(static_cast<std::int64_t>(call[input]->shape().rank()));
        choose({ranks, {std::ssize(ranks)}}).calls.push_back(call);
      }
      return choices;
    }
    // On made-up values a loop may never end.
    const OpenedModel::Runner run = model_.runner(question.graph, /*may_loop=*/!is_guessing_);
    for (const Call& call : calls) attempt([&] { choose(run(call)).calls.push_back(call); });
    const graph::Value value = question.graph.outputs[0];
    if (is_guessing_ && value->type == DataType::Bool && value->element_count() == 1) {
      for (const bool side : {true, false})
        choose({&side, Shape(std::vector<std::int64_t>(value->rank(), 1))}).calls = calls;
    }
    return choices;
  }

  template <class Work>
  void attempt(const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      // With other inputs the model may be sound.
      if (!is_guessing_ && error.code() == ErrorCode::InvalidModel) invalid_argument(error.what());
      if (!is_guessing_) throw;
      if (!failure_) failure_ = error;
    }
  }

  const OpenedModel& model_;
  bool is_guessing_;
  std::size_t leaves_left_;
  int imports_ = 0;
  onnx::Answers answers_;  // on the way here
  std::optional<Error> failure_;
  Variants variants_;
};

Call in_order(const std::vector<TensorInfo>& declared, std::span<const Input> example) {
  Call call;
  for (const TensorInfo& input : declared) {
    const auto given = std::ranges::find(example, input.name, &Input::name);
    if (given == example.end()) invalid_argument("an example lacks the input '", input.name, "'");
    call.push_back(&given->tensor);
  }
  if (example.size() > call.size())
    invalid_argument("an example has ", example.size(), " inputs, expected ", call.size());
  return call;
}

}  // namespace

Variants variants_for(const OpenedModel& model, std::span<const std::vector<Input>> examples) {
  onnx::ImportedModel root = model.import();
  std::vector<Call> calls;
  for (const std::vector<Input>& example : examples) calls.push_back(in_order(root.inputs, example));
  return Explorer(model, false, SIZE_MAX).explore(std::move(root), calls).variants;
}

Variants Guess::take(std::string_view advice) && {
  if (!variants.empty()) return std::move(variants);
  fail(failure.code() == ErrorCode::Unsupported ? failure.code() : ErrorCode::InvalidArgument,
       "the model's structure depends on its inputs, and made-up ones do not fit it: ", failure.what(),
       advice);
}

Guess likely_variants(const OpenedModel& model, onnx::ImportedModel root, const InputSizes& sizes,
                      std::size_t most) {
  std::vector<std::vector<Tensor>> examples;
  if (root.is_question) examples = make_up_inputs(root.inputs, root.unranked_inputs, sizes);
  std::vector<Call> calls;
  for (const std::vector<Tensor>& example : examples) {
    Call& call = calls.emplace_back();
    for (const Tensor& tensor : example) call.push_back(&tensor);
  }
  return Explorer(model, true, most).explore(std::move(root), calls);
}

std::vector<std::string> assumptions_of(const Variants& variants) {
  std::vector<std::string> lines;
  for (const Variant* variant = &variants.back(); variant->answer; variant = &variants[variant->parent])
    lines.insert(lines.begin(), variants[variant->parent].question + " is " + spell_values(*variant->answer));
  return lines;
}

}  // namespace kaon::report
