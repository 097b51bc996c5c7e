#include "options.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <utility>

#include "arrays.h"

namespace kaon::python {
namespace {

void construct(SessionOptions* self, std::string device, std::optional<int> threads, std::string precision,
               const std::optional<std::string>& isa, bool rewrite,
               const std::optional<std::filesystem::path>& external_data_folder, bool cpu_fallback,
               bool profile, std::size_t profile_spans, std::optional<std::size_t> memory_limit) {
  SessionOptions& options = *new (self) SessionOptions();
  options.device = std::move(device);
  options.threads = threads.value_or(1);
  options.precision = std::move(precision);
  options.isa = isa.value_or("");
  options.rewrite = rewrite;
  options.external_data_folder = external_data_folder.value_or("");
  options.cpu_fallback = cpu_fallback;
  options.profile = profile;
  options.profile_spans = profile_spans;
  options.memory_limit = memory_limit.value_or(kDefaultMemoryLimit);
  options.logger = log_to_python;
}

}  // namespace

void log_to_python(LogLevel level, std::string_view message) {
  const char* method = level == LogLevel::Warning ? "warning" : level == LogLevel::Info ? "info" : "debug";
  const nb::gil_scoped_acquire locked;
  try {
    nb::module_::import_("logging").attr("getLogger")("kaon").attr(method)(text(message));
  } catch (nb::python_error& error) {
    error.discard_as_unraisable("kaon's logger");
  }
}

ModelSource source_of(nb::handle model) {
  if (!nb::isinstance<nb::bytes>(model)) return nb::cast<std::filesystem::path>(model);
  const auto bytes = nb::borrow<nb::bytes>(model);
  return std::span(static_cast<const std::byte*>(bytes.data()), bytes.size());
}

void define_options(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<SessionOptions>(module, "Options")
      .def("__init__", construct, "device"_a = "cpu", "threads"_a = nb::none(), "precision"_a = "fp32",
           "isa"_a = nb::none(), "rewrite"_a = true, "external_data_folder"_a = nb::none(),
           "cpu_fallback"_a = true, "profile"_a = false, "profile_spans"_a = 0,
           "memory_limit"_a = nb::none());
}

Session load(nb::handle model, const SessionOptions& options) {
  const ModelSource source = source_of(model);
  const nb::gil_scoped_release unlocked;
  return std::visit([&](const auto& given) { return Session(given, options); }, source);
}

}  // namespace kaon::python
