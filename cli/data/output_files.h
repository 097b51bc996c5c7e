#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "formats/tensor_file.h"
#include "kaon/session.h"

namespace kaon::cli {

struct OutputFile {
  struct Member {
    std::size_t output;
    std::string name;  // as it is stored
  };
  std::filesystem::path path;
  FileFormat format;
  std::vector<Member> members;
};

// Decides the files before the model runs, so that a mistake costs no run. A destination is NAME=FILE,
// a file for all outputs, or a folder, which gets a file in `folder_format` for each.
std::vector<OutputFile> plan_output_files(std::span<const TensorInfo> outputs,
                                          std::span<const std::string> destinations,
                                          FileFormat folder_format);

// Writes all of the files, or none.
void write_output_files(std::span<const OutputFile> files, std::span<const TensorView> outputs);

}  // namespace kaon::cli
