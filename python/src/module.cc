// The native half of the package. kaon/_kaon.pyi declares what it defines.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "arrays.h"
#include "diagnostics.h"
#include "generate.h"
#include "gpu.h"
#include "interruptions.h"
#include "kaon/kaon.h"
#include "options.h"
#include "python_session.h"

namespace kaon::python {
namespace {

using namespace nb::literals;

void translate_error(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("kaon._error").attr("Error");
    PyErr_SetObject(type.ptr(), type(text(error.what()), error.code()).ptr());
  }
}

void construct(PythonSession* self, nb::handle model, const SessionOptions& options) {
  new (self) PythonSession(load(model, options));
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
      .def("__init__", construct, "model"_a, "options"_a)
      .def("run", &PythonSession::run, "output_names"_a.none(), "input_feed"_a.none(),
           "run_options"_a = nb::none(),
           "Runs the model on a dict of arrays, and returns the named outputs, or all of them for None.")
      .def("_run_feeds", &PythonSession::run_feeds, "output_names"_a.none(), "feeds"_a,
           "run_options"_a.none())
      .def("_run_columns", &PythonSession::run_columns, "output_names"_a.none(), "values"_a, "shapes"_a,
           "run_options"_a.none())
      .def_prop_ro(
          "isa", [](Self self) { return self.session().isa(); }, "The instruction set in use.")
      .def("_profile", [](Self self) { return self.session().profile(); })
      .def(
          "reset_profile", [](Self self) { self.session().reset_profile(); },
          "Forgets what has been measured.")
      .def("_inputs", [](Self self) { return describe(self.session().inputs()); })
      .def("_overridable", [](Self self) { return describe(self.session().overridable_initializers()); })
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
      .value("CANCELLED", ErrorCode::Cancelled)
      .value("DEVICE", ErrorCode::Device);
  module.attr("__version__") = version();
  define_options(module);
  define_run_options(module);
  define_session(module);
  define_gpu(module);
  define_diagnostics(module);
  define_generate(module);
}

}  // namespace
}  // namespace kaon::python

NB_MODULE(_kaon, module) { kaon::python::define_module(module); }
