#include "report/opened_model.h"

#include "rewrite/rewrite.h"
#include "session/compile.h"
#include "session/model.h"
#include "session/outputs.h"

namespace kaon::report {

OpenedModel::OpenedModel(const ModelSource& source, const SessionOptions& options)
    : options_(options),
      import_options_{{options.external_data_folder},
                      make_evaluator(check_options(options)),
                      options.logger,
                      options.custom_operators} {
  if (const auto* path = std::get_if<std::filesystem::path>(&source)) {
    import_options_.data = data_source_of(*path, options);
    content_ = read_file(*path);
  } else {
    content_.bytes = std::get<std::span<const std::byte>>(source);
  }
  proto_ = onnx::proto::parse_model(content_.bytes);
}

onnx::ImportedModel OpenedModel::import(const onnx::Answers& answers) const {
  onnx::ImportOptions options = import_options_;
  if (!answers.empty()) options.logger = nullptr;  // it has had the warnings
  return onnx::import_model(content_.bytes, options, answers);
}

OpenedModel::Runner OpenedModel::runner(const graph::Graph& question, bool may_loop) const {
  const auto executable = std::make_shared<const cpu::Executable>(
      plan::make_plan(rewrite::optimize(question, import_options_.evaluator)), check_options(options_));
  return [executable, may_loop, limit = options_.memory_limit](std::span<const TensorView* const> inputs) {
    const std::atomic<bool> cancelled = !may_loop;
    MemoryAccount account(limit);
    cpu::Execution execution(*executable, account);
    execution.cancel_on(&cancelled);
    FreshOutputs outputs(1);
    execution.run(inputs, outputs);
    return std::move(outputs.take()[0]);
  };
}

graph::Graph OpenedModel::rewrite(graph::Graph graph, std::string_view last_pass) const {
  if (!options_.rewrite) return graph;
  return rewrite::optimize(graph, import_options_.evaluator, options_.allow_rewrite, last_pass);
}

}  // namespace kaon::report
