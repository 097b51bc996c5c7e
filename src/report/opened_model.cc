#include "report/opened_model.h"

#include "rewrite/rewrite.h"
#include "session/compile.h"
#include "session/model.h"

namespace kaon::report {

OpenedModel::OpenedModel(const ModelSource& source, const SessionOptions& options)
    : options_(options),
      import_options_{options.external_data_folder, make_evaluator(check_options(options)), options.logger,
                      options.custom_operators} {
  if (const auto* path = std::get_if<std::filesystem::path>(&source)) {
    import_options_.data_folder = data_folder_of(*path, options);
    content_ = read_file(*path);
  } else {
    content_.bytes = std::get<std::span<const std::byte>>(source);
  }
  proto_ = onnx::proto::parse_model(content_.bytes);
}

graph::Graph OpenedModel::rewrite(graph::Graph graph, std::string_view last_pass) const {
  if (!options_.rewrite) return graph;
  return rewrite::optimize(graph, import_options_.evaluator, options_.allow_rewrite, last_pass);
}

}  // namespace kaon::report
