// How commands fail: they throw kaon::Error, and its code decides the exit status.
#pragma once

#include <fmt/format.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "kaon/error.h"

namespace kaon::cli {

enum class ExitCode {
  Success = 0,
  Mismatch = 1,
  Usage = 2,
  Io = 3,
  InvalidModel = 4,
  Unsupported = 5,
  OutOfMemory = 6,
  Internal = 7,
  Device = 8,
};

struct Failure {
  ExitCode code;
  std::string message;
};

Failure describe(const std::exception& error);

// "subject: message", unless the message starts that way already.
std::string about(std::string_view subject, std::string_view message);

template <class... Arguments>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(code, fmt::format(format, std::forward<Arguments>(arguments)...));
}

// Calls `function`, and puts `subject` before the message of any Error.
template <class Function>
decltype(auto) concerning(std::string_view subject, Function&& function) {
  try {
    return std::forward<Function>(function)();
  } catch (const Error& error) {
    throw Error(error.code(), about(subject, error.what()));
  }
}

}  // namespace kaon::cli
