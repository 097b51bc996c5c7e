#pragma once

#include <string_view>

#include "kernels/regex.h"

namespace kaon::onnx {

// RE2's syntax. Unicode classes, and ignoring the case of what is not ASCII, are unsupported.
kernels::Regex parse_regex(std::string_view pattern);

}  // namespace kaon::onnx
