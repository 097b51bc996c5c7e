#include "data/output_files.h"

#include <numeric>
#include <set>

#include "data/names.h"
#include "support/failure.h"
#include "support/staged_files.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

namespace fs = std::filesystem;

OutputFile plan_file(const fs::path& path, std::span<const std::string> names,
                     std::span<const std::size_t> outputs) {
  const std::optional<FileFormat> format = format_of(path);
  if (!format) {
    fail(ErrorCode::InvalidArgument, "{}: expected a .npz, .npy or .pb file, or a folder (ending in /)",
         path.string());
  }
  if (format != FileFormat::Npz && outputs.size() != 1) {
    fail(ErrorCode::InvalidArgument,
         "{} can hold one output, and the model has {}; use a .npz file, a folder or NAME=FILE",
         path.string(), quoted_list(names));
  }
  const std::vector<std::string> entries = safe_names(names, NameUse::ArchiveEntry);
  OutputFile file{path, *format, {}};
  for (const std::size_t output : outputs) {
    file.members.push_back({output, format == FileFormat::Npz ? entries[output] : names[output]});
  }
  return file;
}

void plan_folder(const fs::path& folder, std::span<const std::string> names, FileFormat format,
                 std::vector<OutputFile>& files) {
  const std::vector<std::string> stems = safe_names(names, NameUse::File);
  for (std::size_t i = 0; i < names.size(); ++i) {
    // A .pb file holds its name, so the folder can be laid out as a test case's data set.
    const std::string file = format == FileFormat::Pb ? fmt::format("output_{}.pb", i) : stems[i] + ".npy";
    files.push_back({folder / file, format, {{i, names[i]}}});
  }
}

}  // namespace

std::vector<OutputFile> plan_output_files(std::span<const TensorInfo> outputs,
                                          std::span<const std::string> destinations,
                                          FileFormat folder_format) {
  const std::vector<std::string> names = names_of(outputs);
  std::vector<std::size_t> all(names.size());
  std::iota(all.begin(), all.end(), 0);

  std::vector<OutputFile> files;
  for (const std::string& destination : destinations) {
    const fs::path path = destination;
    if (path.empty()) fail(ErrorCode::InvalidArgument, "the name of an output file is empty");
    // Without the first test, a mistyped NAME= would become part of a file's name.
    if (path.begin()->string().find('=') != std::string::npos || match_assignment(names, destination)) {
      const Assignment assignment = parse_assignment(names, destination, "output");
      files.push_back(plan_file(assignment.value, names, {&assignment.index, 1}));
    } else if (!path.has_extension() || fs::is_directory(path)) {
      plan_folder(path, names, folder_format, files);
    } else {
      files.push_back(plan_file(path, names, all));
    }
  }

  std::set<fs::path> seen;
  for (const OutputFile& file : files) {
    if (!seen.insert(fs::absolute(file.path).lexically_normal()).second) {
      fail(ErrorCode::InvalidArgument, "{} would be written twice", file.path.string());
    }
  }
  return files;
}

void write_output_files(std::span<const OutputFile> files, std::span<const TensorView> outputs) {
  StagedFiles staged;
  for (const OutputFile& file : files) {
    std::vector<Input> tensors;
    tensors.reserve(file.members.size());
    for (const OutputFile::Member& member : file.members)
      tensors.push_back({member.name, outputs[member.output]});
    staged.add(file.path, [&](const WriteAt& write) { write_tensor_file(file.format, tensors, write); });
  }
  staged.commit();
}

}  // namespace kaon::cli
