#include "generate.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "kaon/generate.h"
#include "options.h"

namespace kaon::python {
namespace {

// Returns the files' names.
std::vector<std::string> generate_into(nb::handle model, const std::filesystem::path& folder,
                                       std::string name, std::optional<bool> embed_weights, bool profile,
                                       std::filesystem::path external_data_folder) {
  const ModelSource source = source_of(model);
  const nb::gil_scoped_release unlocked;
  const std::vector<GeneratedFile> files = generate(
      source, {std::move(name), embed_weights, profile, std::move(external_data_folder), log_to_python});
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
             "profile"_a, "external_data_folder"_a);
}

}  // namespace kaon::python
