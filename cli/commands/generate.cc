#include "commands/generate.h"

#include "commands/model.h"
#include "support/staged_files.h"

namespace kaon::cli {

ExitCode generate(const GenerateCommandOptions& options, Console& console) {
  GenerateOptions code = options.code;
  if (!options.weights.empty()) code.embed_weights = options.weights == "embedded";
  code.logger = session_options({}, console).logger;
  const std::vector<GeneratedFile> files = kaon::generate(options.model, code);
  StagedFiles staged;
  for (const GeneratedFile& file : files) {
    staged.add(options.folder / file.name,
               [&](const WriteAt& write) { write(0, std::as_bytes(std::span(file.content))); });
  }
  staged.commit();
  for (const GeneratedFile& file : files) console.print((options.folder / file.name).string());
  return ExitCode::Success;
}

}  // namespace kaon::cli
