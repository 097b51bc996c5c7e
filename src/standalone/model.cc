#include "standalone/model.h"

#include <string>

#include "base/fail.h"
#include "base/float_control.h"
#include "base/small_vector.h"
#include "base/tensor_values.h"
#include "standalone/run.h"

namespace kaon::standalone {

std::shared_ptr<const Model> Model::load(const std::shared_ptr<Weights>& weights,
                                         const ModelDescription& description) {
  const FloatControl float_control;
  return report_exhaustion([&] {
    auto model = std::make_shared<Model>();
    model->isa_ = weights->isa();
    model->profiler_ = description.profiler;
    model->input_count_ = description.inputs;
    model->unranked_inputs_ = description.unranked_inputs;
    for (const auto& [make, question, parent, answer] : description.nodes) {
      if (parent >= 0) model->nodes_[parent].next.push_back(model->nodes_.size());
      Node& node = model->nodes_.emplace_back();
      if (make != nullptr) node.program.reset(make(weights));
      node.question = question;
      if (parent >= 0) node.answer = weights->tensor(answer);
    }
    weights->finish_loading();
    return model;
  });
}

std::span<const TensorView> Model::run(const std::shared_ptr<const Model>& model, Workspace& workspace,
                                       std::span<const TensorView> inputs) {
  if (inputs.size() != model->input_count_)
    invalid_argument(inputs.size(), " inputs were given, expected ", model->input_count_);
  std::size_t node = 0;
  if (!model->unranked_inputs_.empty()) {
    SmallVector<std::int64_t, 32> ranks;
    for (const std::size_t input : model->unranked_inputs_)
      ranks.push_back(static_cast<std::int64_t>(inputs[input].shape().rank()));
    node = model->follow(model->nodes_[0], {ranks, {std::ssize(ranks)}});
  }
  while (model->nodes_[node].question != nullptr)
    node = model->follow(model->nodes_[node], workspace.run_of(model, node).run(inputs)[0]);
  return workspace.run_of(model, node).run(inputs);
}

std::size_t Model::follow(const Node& node, const TensorView& answer) const {
  for (const std::size_t next : node.next) {
    if (are_identical(*nodes_[next].answer, answer)) return next;
  }
  std::string known;
  for (const std::size_t next : node.next)
    known += (known.empty() ? "" : " or ") + spell_values(*nodes_[next].answer);
  unsupported("the model's structure depends on ", node.question, ", which is ", spell_values(answer),
              " in this call; the code was generated for ", known,
              ". Generate it again with such a call among the examples");
}

TensorView input_view(const char* name, DataType type, const void* data, std::size_t count,
                      const Shape& shape) {
  const TensorView tensor(type, data, shape);
  if (tensor.size() != count) {
    invalid_argument("input '", name, "' has ", count, " elements, expected ", tensor.size(), " for shape ",
                     to_string(shape));
  }
  return tensor;
}

}  // namespace kaon::standalone
