// A model file, and each stage between it and a plan.
#pragma once

#include <functional>
#include <span>

#include "base/file.h"
#include "base/float_control.h"
#include "kaon/model_source.h"
#include "onnx/import.h"
#include "onnx/proto.h"
#include "plan/plan.h"

namespace kaon::report {

class OpenedModel {
 public:
  // From the inputs of a call, in the model's order, to the one output.
  using Runner = std::function<Tensor(std::span<const TensorView* const>)>;

  OpenedModel(const ModelSource& source, const SessionOptions& options);

  const onnx::proto::Model& proto() const { return proto_; }
  const onnx::ImportOptions& import_options() const { return import_options_; }
  onnx::ImportedModel import(const onnx::Answers& answers = {}) const;
  // As the options have it.
  graph::Graph rewrite(graph::Graph graph, std::string_view last_pass = {}) const;
  plan::Plan plan(const graph::Graph& graph) const {
    return plan::make_plan(graph, {.tile = options_.rewrite});
  }
  Runner runner(const graph::Graph& question, bool may_loop) const;

 private:
  const SessionOptions& options_;
  FloatControl float_control_;
  onnx::ImportOptions import_options_;
  FileContent content_;
  onnx::proto::Model proto_;
};

}  // namespace kaon::report
