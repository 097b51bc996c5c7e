#include "data/test_case.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <system_error>

#include "data/names.h"
#include "formats/tensor_file.h"
#include "support/failure.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDataSetPrefix = "test_data_set_";

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries(fs::directory_iterator(folder), fs::directory_iterator{});
  std::ranges::sort(entries);
  return entries;
}

using NumberedEntries = std::multimap<std::size_t, fs::path>;

// The entries called `prefix`, a number and `extension`.
NumberedEntries numbered_entries(const fs::path& folder, std::string_view prefix,
                                 std::string_view extension) {
  NumberedEntries numbered;
  for (const fs::path& entry : entries_of(folder)) {
    const std::optional<std::size_t> number = number_after(prefix, entry.stem().string());
    if (number && entry.extension() == extension) numbered.emplace(*number, entry);
  }
  return numbered;
}

NumberedEntries numbered_data_files(const fs::path& data_set, std::string_view kind) {
  return numbered_entries(data_set, fmt::format("{}_", kind), ".pb");
}

std::vector<fs::path> paths_of(const NumberedEntries& entries) {
  std::vector<fs::path> paths;
  for (const auto& [number, path] : entries) paths.push_back(path);
  return paths;
}

std::vector<fs::path> data_sets_of(const fs::path& folder) {
  return paths_of(numbered_entries(folder, kDataSetPrefix, ""));
}

// A link is followed to a case but not searched, so that a cycle of links ends.
void collect_cases(const fs::path& folder, bool search, std::vector<fs::path>& cases) {
  try {
    if (fs::exists(folder / "model.onnx") || !data_sets_of(folder).empty()) {
      cases.push_back(folder);
    } else if (search) {
      for (const fs::path& entry : entries_of(folder)) {
        if (fs::is_directory(entry)) collect_cases(entry, !fs::is_symlink(entry), cases);
      }
    }
  } catch (const fs::filesystem_error&) {
    cases.push_back(folder);  // to be reported in its turn
  }
}

// The ONNX model zoo names the file after the model.
fs::path model_of(const fs::path& folder) {
  std::vector<fs::path> models = entries_of(folder);
  std::erase_if(models, [](const fs::path& entry) { return entry.extension() != ".onnx"; });
  return models.size() == 1 ? models[0] : folder / "model.onnx";
}

}  // namespace

std::vector<fs::path> find_cases(std::span<const fs::path> paths) {
  std::vector<fs::path> cases;
  for (const fs::path& path : paths) {
    const std::size_t before = cases.size();
    collect_cases(path, true, cases);
    if (cases.size() == before) cases.push_back(path);
  }
  return cases;
}

TestCase open_case(const fs::path& folder) {
  TestCase test{model_of(folder), data_sets_of(folder)};
  if (test.data_sets.empty()) {
    fail(ErrorCode::Io, "not a test case: it needs model.onnx and a folder {}0", kDataSetPrefix);
  }
  return test;
}

std::vector<fs::path> data_files(const fs::path& data_set, std::string_view kind) {
  return paths_of(numbered_data_files(data_set, kind));
}

std::vector<Tensor> read_data_set(const fs::path& data_set, std::string_view kind,
                                  std::span<const TensorInfo> wanted) {
  const std::vector<std::string> names = names_of(wanted);
  std::vector<Tensor> tensors(names.size());
  std::vector<bool> found(names.size());
  const auto place = [&](std::size_t index, Tensor& tensor) {
    if (index >= names.size() || found[index]) return false;
    tensors[index] = std::move(tensor);
    found[index] = true;
    return true;
  };

  std::multimap<std::size_t, NamedTensor> unnamed;
  for (const auto& [number, file] : numbered_data_files(data_set, kind)) {
    NamedTensor stored = read_pb(file);
    if (!place(index_of(names, stored.name).value_or(names.size()), stored.tensor)) {
      unnamed.emplace(number, std::move(stored));
    }
  }
  for (auto& [number, stored] : unnamed) {
    if (!place(number, stored.tensor)) {
      fail(ErrorCode::InvalidArgument,
           "{0}_{1}.pb ('{2}') fits no {0} by name or position (the model has {3})", kind, number,
           stored.name, quoted_list(names));
    }
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!found[i]) fail(ErrorCode::InvalidArgument, "no file holds the {} '{}'", kind, names[i]);
  }
  return tensors;
}

std::vector<Input> as_inputs(std::span<const TensorInfo> infos, std::span<const Tensor> tensors) {
  std::vector<Input> inputs;
  inputs.reserve(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const TensorView& view = tensors[i];
    inputs.push_back({infos[i].name, view});
  }
  return inputs;
}

}  // namespace kaon::cli
