#pragma once

#include <nanobind/nanobind.h>

namespace kaon::python {

// The native half of kaon/_gpu.py.
void define_gpu(nanobind::module_& module);

}  // namespace kaon::python
