#pragma once

#include <nanobind/nanobind.h>

namespace kaon::python {

void define_generate(nanobind::module_& module);

}  // namespace kaon::python
