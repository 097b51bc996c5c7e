#include "base/staged_files.h"
#include "kaon/generate.h"

namespace kaon {

void write_files(std::span<const GeneratedFile> files, const std::filesystem::path& folder) {
  StagedFiles staged;
  for (const GeneratedFile& file : files) staged.add(folder / file.name, file.content);
  staged.commit();
}

}  // namespace kaon
