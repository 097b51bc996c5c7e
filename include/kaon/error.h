#pragma once

#include <stdexcept>
#include <string>

#include "kaon/export.h"

namespace kaon {

enum class ErrorCode {
  Io,               // a file cannot be read
  InvalidModel,     // the model breaks ONNX's rules
  Unsupported,      // the model is valid, and needs something that Kaon lacks
  InvalidArgument,  // an input, an output buffer or an option is wrong
  OutOfMemory,
  Cancelled,  // by Context::cancel
  Device,     // a GPU or its libraries are absent, or have failed
};

// The one exception that Kaon throws. Sessions and contexts stay usable after it.
class KAON_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace kaon
