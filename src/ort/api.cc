#include "ort/api.h"

#include <algorithm>
#include <new>

#include "kaon/session.h"

namespace kaon::ort {
namespace {

OrtStatus out_of_memory{ORT_FAIL, "out of memory"};

// ONNX Runtime's codes are finer in places, where only the message tells the causes apart.
OrtErrorCode code_of(const Error& error) {
  const std::string_view message = error.what();
  const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
  switch (error.code()) {
    case ErrorCode::Io: return ORT_NO_SUCHFILE;
    case ErrorCode::InvalidModel:
      if (says("not an ONNX model")) return ORT_INVALID_PROTOBUF;
      return says("' is not defined") ? ORT_INVALID_ARGUMENT : ORT_INVALID_GRAPH;
    case ErrorCode::Unsupported: return ORT_NOT_IMPLEMENTED;
    case ErrorCode::InvalidArgument:
      return message.starts_with("missing input") ? ORT_RUNTIME_EXCEPTION : ORT_INVALID_ARGUMENT;
    default: return ORT_FAIL;
  }
}

[[gnu::noinline]] OrtStatus* not_implemented(const char* name) noexcept {
  try {
    unsupported(name, " is not implemented by Kaon's libonnxruntime");
  } catch (...) {
    return current_status();
  }
}

// A function without a status returns zero: it asks for an optional API, or about an object that only
// another such function could make.
template <class Name, class Result, class... Arguments, bool kNoexcept>
void define_absent(Result (*&function)(Arguments...) noexcept(kNoexcept), Name) {
  function = [](Arguments...) noexcept -> Result {
    if constexpr (std::is_same_v<Result, OrtStatus*>) {
      return not_implemented(Name{}());
    } else {
      return Result();
    }
  };
}

#define KAON_ORT_FUNCTION(name) +1
static_assert(sizeof(OrtApi) / sizeof(void*) == 0
#include "functions.inc"
              ,
              "the list that CMake reads from the header must have every function");
#undef KAON_ORT_FUNCTION

void define_status(OrtApi& api) {
  api.CreateStatus = [](OrtErrorCode code, const char* message) noexcept {
    return make_status(code, message != nullptr ? message : "");
  };
  api.GetErrorCode = [](const OrtStatus* status) noexcept { return status->code; };
  api.GetErrorMessage = [](const OrtStatus* status) noexcept { return status->message.c_str(); };
  api.ReleaseStatus = [](OrtStatus* status) {
    if (status != &out_of_memory) delete status;
  };
  api.GetBuildInfoString = [] {
    static const std::string build = text("Kaon ", version(), ", in place of ONNX Runtime " KAON_ORT_VERSION);
    return build.c_str();
  };
}

OrtApi make_table() {
  OrtApi api{};
#define KAON_ORT_FUNCTION(name) define_absent(api.name, [] { return #name; });
#include "functions.inc"
#undef KAON_ORT_FUNCTION
  for (const auto define_part :
       {define_status, define_memory, define_types, define_values, define_strings, define_environment,
        define_session_options, define_run_options, define_providers, define_devices, define_session,
        define_metadata, define_binding}) {
    define_part(api);
  }
  return api;
}

}  // namespace

OrtStatus* make_status(OrtErrorCode code, std::string_view message) noexcept {
  try {
    return new OrtStatus{code, std::string(message)};
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  }
}

OrtStatus* current_status() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return make_status(failure.code(), failure.what());
  } catch (const Error& error) {
    return make_status(code_of(error), error.what());
  } catch (const std::exception& error) {
    return make_status(ORT_RUNTIME_EXCEPTION, error.what());
  } catch (...) {
    return make_status(ORT_FAIL, "an exception of unknown type was thrown");
  }
}

const OrtApi& table() {
  static const OrtApi api = make_table();
  return api;
}

}  // namespace kaon::ort
