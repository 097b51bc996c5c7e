// A model and its options, as the package passes them. Everything needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include "kaon/model_source.h"
#include "kaon/session.h"

namespace kaon::python {

namespace nb = nanobind;

// Any thread may call it, with or without the GIL.
void log_to_python(LogLevel level, std::string_view message);
// Of bytes, which it views, or of a path.
ModelSource source_of(nb::handle model);
// Defines the class Options, which holds a SessionOptions.
void define_options(nb::module_& module);
// Releases the GIL meanwhile.
Session load(nb::handle model, const SessionOptions& options);

}  // namespace kaon::python
