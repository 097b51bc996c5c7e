#include "options.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include <utility>

#include "arrays.h"
#include "kaon/error.h"

namespace kaon::python {
namespace {

nb::handle logger;  // Python keeps it for good

// None leaves an option at its default.
void set_option(SessionOptions& options, const std::string& name, nb::handle value) {
  const auto read = [&](auto& option, const char* expected) {
    if (value.is_none() || nb::try_cast(value, option)) return;
    throw Error(ErrorCode::InvalidArgument,
                name + " must be " + expected + ", not " + nb::repr(value).c_str());
  };
  if (name == "device") return read(options.device, "a str");
  if (name == "threads") return read(options.threads, "a positive int");
  if (name == "precision") return read(options.precision, "a str");
  if (name == "isa") return read(options.isa, "a str");
  if (name == "rewrite") return read(options.rewrite, "a bool");
  if (name == "external_data_folder") return read(options.external_data_folder, "a path");
  if (name == "cpu_fallback") return read(options.cpu_fallback, "a bool");
  if (name == "profile") return read(options.profile, "a bool");
  if (name == "profile_spans") return read(options.profile_spans, "a count, as an int");
  if (name == "memory_limit") return read(options.memory_limit, "a number of bytes, as an int");
  if (name == "overridable_initializers") return read(options.overridable_initializers, "a bool");
  throw Error(ErrorCode::InvalidArgument, "unknown option '" + name + "'");
}

void construct(SessionOptions* self, const nb::kwargs& given) {
  SessionOptions options{.logger = log_to_python};
  for (const auto [name, value] : given) set_option(options, nb::cast<std::string>(name), value);
  new (self) SessionOptions(std::move(options));
}

}  // namespace

void log_to_python(LogLevel level, std::string_view message) {
  const char* method = level == LogLevel::Warning ? "warning" : level == LogLevel::Info ? "info" : "debug";
  const nb::gil_scoped_acquire locked;
  try {
    logger.attr(method)(text(message));
  } catch (nb::python_error& error) {
    error.discard_as_unraisable("kaon's logger");
  }
}

ModelSource source_of(nb::handle model) {
  if (std::filesystem::path path; !nb::isinstance<nb::bytes>(model)) {
    if (nb::try_cast(model, path)) return path;
    throw Error(ErrorCode::InvalidArgument,
                std::string("no file can have the name ") + nb::repr(model).c_str());
  }
  const auto bytes = nb::borrow<nb::bytes>(model);
  return std::span(static_cast<const std::byte*>(bytes.data()), bytes.size());
}

void define_options(nb::module_& module) {
  logger = nb::module_::import_("logging").attr("getLogger")("kaon").release();
  nb::class_<SessionOptions>(module, "Options").def("__init__", construct);
}

Session load(nb::handle model, const SessionOptions& options) {
  const ModelSource source = source_of(model);
  const nb::gil_scoped_release unlocked;
  return std::visit([&](const auto& given) { return Session(given, options); }, source);
}

}  // namespace kaon::python
