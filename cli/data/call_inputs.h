// The inputs that a command runs a model on.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "data/random_inputs.h"

namespace kaon::cli {

struct InputOptions {
  std::vector<std::string> files;
  // Whether inputs that no file gives are random even though some files are given.
  bool random = false;
  RandomOptions values;
};

bool asks_for_random(const InputOptions& options);

// From the files, or at random if there are none or the options ask for it.
std::vector<Tensor> gather_inputs(std::span<const TensorInfo> inputs, const InputOptions& options,
                                  Console& console);

// `target` is a model, or the folder of a test case.
std::filesystem::path model_of(const std::filesystem::path& target);
// The inputs of at most `most` calls: a test case's data sets, unless the options give inputs of their own.
std::vector<std::vector<Tensor>> gather_calls(const std::filesystem::path& target,
                                              std::span<const TensorInfo> inputs, const InputOptions& options,
                                              std::size_t most, Console& console);

}  // namespace kaon::cli
