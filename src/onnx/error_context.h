#pragma once

#include "base/fail.h"

namespace kaon::onnx {

// Calls `function`, and puts "subject: " before the message of an Error that it throws.
template <class Function, class... Parts>
decltype(auto) in_context(const Function& function, const Parts&... subject) {
  try {
    return function();
  } catch (const Error& error) {
    fail(error.code(), subject..., ": ", error.what());
  }
}

}  // namespace kaon::onnx
