// ONNX test cases: a folder with model.onnx and test_data_set_K/{input,output}_I.pb.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "kaon/session.h"

namespace kaon::cli {

struct TestCase {
  std::filesystem::path model;
  std::vector<std::filesystem::path> data_sets;  // at least one, by number
};

// The cases at or below each path. A path without any stands for itself, and fails when it is opened.
std::vector<std::filesystem::path> find_cases(std::span<const std::filesystem::path> paths);

TestCase open_case(const std::filesystem::path& folder);

// The files `kind`_I.pb of a data set, by number; `kind` is "input" or "output".
std::vector<std::filesystem::path> data_files(const std::filesystem::path& data_set, std::string_view kind);

// One tensor for each of `wanted`, in that order. Files match by the name inside, or else by number.
std::vector<Tensor> read_data_set(const std::filesystem::path& data_set, std::string_view kind,
                                  std::span<const TensorInfo> wanted);

// Pairs tensors in the model's order with the model's names.
std::vector<Input> as_inputs(std::span<const TensorInfo> infos, std::span<const Tensor> tensors);

}  // namespace kaon::cli
