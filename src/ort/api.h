// ONNX Runtime's C API is one table of function pointers. Each file here fills in a part of it:
//
//   define(api.SessionGetInputCount, [](const OrtSession& session, std::size_t& count) { count = ...; });
//
// A parameter that is a reference or a string_view stands for a pointer that must not be null, and an
// exception becomes the returned status.
#pragma once

#include <onnxruntime_c_api.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/fail.h"
#include "base/required.h"

struct OrtStatus {
  OrtErrorCode code;
  std::string message;
};

namespace kaon::ort {

// An error whose code has no counterpart in ErrorCode.
class Failure : public std::runtime_error {
 public:
  Failure(OrtErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  OrtErrorCode code() const { return code_; }

 private:
  OrtErrorCode code_;
};

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(OrtErrorCode code, const Parts&... parts) {
  throw Failure(code, text(parts...));
}

OrtStatus* make_status(OrtErrorCode code, std::string_view message) noexcept;
// For the exception that is being handled.
OrtStatus* current_status() noexcept;

template <class Parameter, class Argument>
Parameter adapt(Argument argument) {
  if constexpr (std::is_reference_v<Parameter>) {
    return *required(argument);
  } else if constexpr (std::is_same_v<Parameter, std::string_view>) {
    return required(argument);
  } else {
    return argument;
  }
}

template <class Body, class... Parameters, class... Arguments>
void call(void (Body::*)(Parameters...) const, Arguments... arguments) {
  Body{}(adapt<Parameters>(arguments)...);
}

template <class Body, class... Arguments>
void define(OrtStatus* (*&function)(Arguments...) noexcept, Body) {
  function = [](Arguments... arguments) noexcept -> OrtStatus* {
    try {
      call(&Body::operator(), arguments...);
      return nullptr;
    } catch (...) {
      return current_status();
    }
  };
}

// For settings of parts of ONNX Runtime that Kaon lacks, and on which no result depends.
template <class... Functions>
void define_without_effect(Functions&... functions) {
  ((functions = [](auto...) noexcept -> OrtStatus* { return nullptr; }), ...);
}

template <class... Objects>
void define_release(void (*&... functions)(Objects*)) {
  ((functions = [](Objects* object) { delete object; }), ...);
}

void define_memory(OrtApi& api);
void define_types(OrtApi& api);
void define_values(OrtApi& api);
void define_strings(OrtApi& api);
void define_environment(OrtApi& api);
void define_session_options(OrtApi& api);
void define_run_options(OrtApi& api);
void define_providers(OrtApi& api);
void define_devices(OrtApi& api);
void define_session(OrtApi& api);
void define_metadata(OrtApi& api);
void define_binding(OrtApi& api);

const OrtApi& table();

}  // namespace kaon::ort
