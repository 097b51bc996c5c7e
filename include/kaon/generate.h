// Turns a model into C++ that needs only the kernel library.
//
//   kaon::write_files(kaon::generate("tagger.onnx"), "generated");
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kaon/export.h"
#include "kaon/model_source.h"
#include "kaon/session.h"

namespace kaon {

struct GenerateOptions {
  // Of the namespace, the files and the CMake target. Empty takes it from the model's file name, or is
  // "model" for a model given as bytes.
  std::string name{};
  // Whether the weights are compiled in, or read from NAME.safetensors. Unset embeds up to 8 MB.
  std::optional<bool> embed_weights{};
  // Times each step, and gives the session profile() and reset_profile().
  bool profile = false;
  // For a model whose structure depends on its inputs: each is the inputs of one call. The code has the
  // variants that they need, or else a few likely ones, and refuses a call that needs another.
  std::vector<std::vector<Input>> examples{};
  // As in SessionOptions.
  std::filesystem::path external_data_folder{};
  Logger logger{};
};

struct GeneratedFile {
  std::string name;
  std::string content;
};

// The same model and options give the same files on every machine.
KAON_API std::vector<GeneratedFile> generate(const ModelSource& model, const GenerateOptions& options = {});

// Makes the folder if need be. No file gets its name before all are complete.
KAON_API void write_files(std::span<const GeneratedFile> files, const std::filesystem::path& folder);

}  // namespace kaon
