#pragma once

#include <nanobind/nanobind.h>

namespace kaon::python {

// Profiles, inspection and tracing. Results cross as JSON or plain containers, which the package wraps.
void define_diagnostics(nanobind::module_& module);

}  // namespace kaon::python
