#include "kaon/generate.h"

#include <new>

#include "base/fail.h"
#include "codegen/files.h"
#include "codegen/text.h"
#include "report/opened_model.h"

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

}  // namespace

std::vector<GeneratedFile> generate(const ModelSource& model, const GenerateOptions& options) try {
  GenerateOptions named = options;
  named.name = name_for(model, options.name);
  const SessionOptions session{.external_data_folder = options.external_data_folder,
                               .logger = options.logger};
  const report::OpenedModel opened(model, session);
  onnx::ImportedModel imported = opened.import();
  if (imported.is_question) {
    unsupported(
        "code cannot be generated for a model whose structure depends on its inputs: declare the "
        "shape of each input, and make axes and the lengths of shapes constant");
  }
  return codegen::print_files(opened.plan(opened.rewrite(std::move(imported.graph))), imported.inputs,
                              imported.outputs, named);
} catch (const std::bad_alloc&) {
  fail(ErrorCode::OutOfMemory, "out of memory while generating code");
}

}  // namespace kaon
