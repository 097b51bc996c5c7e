// The native half of the package. kaon/_kaon.pyi declares what it defines.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <cstddef>
#include <exception>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arrays.h"
#include "gpu.h"
#include "kaon/kaon.h"
#include "python_session.h"

namespace kaon::python {
namespace {

using namespace nb::literals;

// The library may log from any thread.
void log_to_python(LogLevel level, std::string_view message) {
  const char* method = level == LogLevel::Warning ? "warning" : level == LogLevel::Info ? "info" : "debug";
  const nb::gil_scoped_acquire locked;
  try {
    nb::module_::import_("logging").attr("getLogger")("kaon").attr(method)(text(message));
  } catch (nb::python_error& error) {
    error.discard_as_unraisable("kaon's logger");
  }
}

void translate_error(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("kaon._error").attr("Error");
    PyErr_SetObject(type.ptr(), type(text(error.what()), error.code()).ptr());
  }
}

template <class Model>
Session load_unlocked(const Model& model, const SessionOptions& options) {
  const nb::gil_scoped_release unlocked;
  return Session(model, options);
}

Session load(nb::handle model, const SessionOptions& options) {
  if (!nb::isinstance<nb::bytes>(model))
    return load_unlocked(nb::cast<std::filesystem::path>(model), options);
  const auto bytes = nb::borrow<nb::bytes>(model);
  return load_unlocked(std::span(static_cast<const std::byte*>(bytes.data()), bytes.size()), options);
}

void construct(PythonSession* self, nb::handle model, std::string device, int threads, std::string precision,
               std::string isa, bool rewrite, std::filesystem::path external_data_folder, bool cpu_fallback) {
  new (self) PythonSession(load(model, {.device = std::move(device),
                                        .threads = threads,
                                        .precision = std::move(precision),
                                        .isa = std::move(isa),
                                        .rewrite = rewrite,
                                        .external_data_folder = std::move(external_data_folder),
                                        .logger = log_to_python,
                                        .cpu_fallback = cpu_fallback}));
}

nb::object describe(const Axis& axis) {
  if (axis.size) return nb::int_(*axis.size);
  if (axis.name.empty()) return nb::none();
  return text(axis.name);
}

nb::list describe(const std::vector<TensorInfo>& tensors) {
  nb::list described;
  for (const TensorInfo& tensor : tensors) {
    nb::list shape;
    for (const Axis& axis : tensor.shape) shape.append(describe(axis));
    const std::string_view key_type = tensor.map_keys ? name_of(tensor.map_keys->type()) : "";
    described.append(nb::make_tuple(text(tensor.name), name_of(tensor.type), shape, key_type));
  }
  return described;
}

// The fields of kaon.ModelMetadata.
nb::dict describe(const Metadata& metadata) {
  nb::dict custom;
  for (const auto& [key, value] : metadata.custom) custom[text(key)] = text(value);
  nb::dict fields;
  fields["producer_name"] = text(metadata.producer_name);
  fields["producer_version"] = text(metadata.producer_version);
  fields["domain"] = text(metadata.domain);
  fields["description"] = text(metadata.description);
  fields["graph_name"] = text(metadata.graph_name);
  fields["graph_description"] = text(metadata.graph_description);
  fields["version"] = metadata.version;
  fields["custom_metadata_map"] = custom;
  return fields;
}

void define_session(nb::module_& module) {
  using Self = const PythonSession&;
  nb::class_<PythonSession>(module, "Session")
      .def("__init__", construct, "model"_a, "device"_a, "threads"_a, "precision"_a, "isa"_a, "rewrite"_a,
           "external_data_folder"_a, "cpu_fallback"_a)
      .def(
          "run",
          [](Self self, nb::handle names, nb::handle feed, nb::handle) { return self.run(names, feed); },
          "output_names"_a.none(), "input_feed"_a.none(), "run_options"_a = nb::none(),
          "Runs the model on a dict of arrays, and returns the named outputs, or all of them for None.")
      .def("_run_feeds", &PythonSession::run_feeds, "output_names"_a.none(), "feeds"_a)
      .def("_run_columns", &PythonSession::run_columns, "output_names"_a.none(), "values"_a, "shapes"_a)
      .def_prop_ro(
          "isa", [](Self self) { return self.session().isa(); }, "The instruction set in use.")
      .def("_inputs", [](Self self) { return describe(self.session().inputs()); })
      .def("_outputs", [](Self self) { return describe(self.session().outputs()); })
      .def("_metadata", [](Self self) { return describe(self.session().metadata()); });
}

void define_module(nb::module_& module) {
  import_numpy();
  // A daemon thread or a traceback may hold a session at exit, which is no leak of ours.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  nb::enum_<ErrorCode>(module, "ErrorCode")
      .value("IO", ErrorCode::Io)
      .value("INVALID_MODEL", ErrorCode::InvalidModel)
      .value("UNSUPPORTED", ErrorCode::Unsupported)
      .value("INVALID_ARGUMENT", ErrorCode::InvalidArgument)
      .value("OUT_OF_MEMORY", ErrorCode::OutOfMemory)
      .value("DEVICE", ErrorCode::Device);
  module.attr("__version__") = version();
  define_session(module);
  define_gpu(module);
}

}  // namespace
}  // namespace kaon::python

NB_MODULE(_kaon, module) { kaon::python::define_module(module); }
