#include "commands/generate.h"

#include "commands/model.h"
#include "data/test_case.h"
#include "support/staged_files.h"

namespace kaon::cli {
namespace {

std::vector<std::vector<Tensor>> gather_examples(const GenerateCommandOptions& options,
                                                 std::span<const TensorInfo> inputs, Console& console) {
  if (options.examples.files.empty())
    return gather_calls(options.target, inputs, options.examples, SIZE_MAX, console);
  std::vector<std::vector<Tensor>> calls;
  InputOptions one = options.examples;
  for (const std::string& file : options.examples.files) {
    one.files = {file};
    calls.push_back(gather_inputs(inputs, one, console));
  }
  return calls;
}

}  // namespace

ExitCode generate(const GenerateCommandOptions& options, Console& console) {
  GenerateOptions code = options.code;
  if (!options.weights.empty()) code.embed_weights = options.weights == "embedded";
  code.logger = session_options({}, console).logger;
  const std::filesystem::path model = model_of(options.target);
  std::vector<TensorInfo> inputs;
  std::vector<std::vector<Tensor>> calls;
  if (model != options.target || !options.examples.files.empty() || asks_for_random(options.examples)) {
    inputs = Session(model).inputs();
    calls = gather_examples(options, inputs, console);
  }
  for (const std::vector<Tensor>& call : calls) code.examples.push_back(as_inputs(inputs, call));
  const std::vector<GeneratedFile> files = kaon::generate(model, code);
  StagedFiles staged;
  for (const GeneratedFile& file : files) staged.add(options.folder / file.name, file.content);
  staged.commit();
  for (const GeneratedFile& file : files) console.print((options.folder / file.name).string());
  return ExitCode::Success;
}

}  // namespace kaon::cli
