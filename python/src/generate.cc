#include "generate.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>

#include "arguments.h"
#include "kaon/generate.h"
#include "options.h"

namespace kaon::python {
namespace {

// Returns the files' names.
std::vector<std::string> generate_into(nb::handle model, const std::filesystem::path& folder,
                                       std::string name, std::optional<bool> embed_weights, bool profile,
                                       const nb::list& examples, std::filesystem::path external_data_folder) {
  const ModelSource source = source_of(model);
  GenerateOptions options{std::move(name), embed_weights, profile, {}, std::move(external_data_folder),
                          log_to_python};
  std::vector<TensorInfo> inputs;
  if (!examples.empty())
    inputs = load(model, {.external_data_folder = options.external_data_folder}).inputs();
  const std::vector<ArrayType> types(inputs.begin(), inputs.end());
  std::deque<Feed> feeds;
  for (const nb::handle example : examples) {
    const std::span<const Input> call =
        feeds.emplace_back(example, inputs, types, std::pmr::get_default_resource()).inputs();
    options.examples.emplace_back(call.begin(), call.end());
  }
  const nb::gil_scoped_release unlocked;
  const std::vector<GeneratedFile> files = generate(source, options);
  write_files(files, folder);
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const GeneratedFile& file : files) names.push_back(file.name);
  return names;
}

}  // namespace

void define_generate(nb::module_& module) {
  using namespace nb::literals;
  module.def("generate", generate_into, "model"_a, "folder"_a, "name"_a, "embed_weights"_a.none(),
             "profile"_a, "examples"_a, "external_data_folder"_a);
}

}  // namespace kaon::python
