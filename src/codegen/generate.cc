#include "kaon/generate.h"

#include "base/fail.h"
#include "codegen/files.h"
#include "codegen/text.h"
#include "kaon/text.h"
#include "report/variants.h"

namespace kaon {
namespace {

std::string name_for(const ModelSource& model, const std::string& given) {
  if (given.empty()) {
    const auto* path = std::get_if<std::filesystem::path>(&model);
    return codegen::Identifiers().add(path != nullptr ? path->stem().string() : "", "model");
  }
  if (!codegen::is_free_identifier(given)) {
    invalid_argument("the name '", given,
                     "' cannot be that of a C++ namespace: expected a letter, then letters, "
                     "digits and single underscores, and no reserved word");
  }
  return given;
}

codegen::PlannedModel plan_model(const ModelSource& source, const GenerateOptions& options) {
  constexpr std::size_t kMostGuessed = 8;
  const SessionOptions session{.external_data_folder = options.external_data_folder,
                               .logger = options.logger};
  const report::OpenedModel opened(source, session);
  report::Variants variants = options.examples.empty()
                                  ? report::likely_variants(opened, opened.import(), {}, kMostGuessed)
                                        .take("; give an example of a call")
                                  : report::variants_for(opened, options.examples);
  const onnx::ImportedModel& root = variants.front().model;
  codegen::PlannedModel model{root.inputs, root.unranked_inputs, variants.back().model.outputs, {}};
  std::size_t leaves = 0;
  for (report::Variant& variant : variants) {
    graph::Graph& graph = variant.model.graph;
    model.variants.push_back(
        {variant, graph.outputs.empty() ? plan::Plan() : opened.plan(opened.rewrite(std::move(graph)))});
    leaves += variant.is_question() ? 0 : 1;
  }
  if (model.has_questions() && options.examples.empty() && options.logger) {
    options.logger(LogLevel::Warning,
                   text("the model's structure depends on ", variants.front().question,
                        "; without examples, the code has ", counted(leaves, "likely variant"),
                        ", and refuses a call that needs another"));
  }
  return model;
}

}  // namespace

std::vector<GeneratedFile> generate(const ModelSource& model, const GenerateOptions& options) {
  return report_exhaustion([&] {
    GenerateOptions named = options;
    named.name = name_for(model, options.name);
    return codegen::print_files(plan_model(model, options), named);
  });
}

}  // namespace kaon
