#pragma once

#include <new>
#include <sstream>
#include <stdexcept>
#include <string>

#include "kaon/data_type.h"
#include "kaon/error.h"

namespace kaon {

inline std::ostream& operator<<(std::ostream& stream, DataType type) { return stream << name_of(type); }

// Joins whatever streams: text("axis ", 2) is "axis 2".
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorCode code, const Parts&... parts) {
  throw Error(code, text(parts...));
}

template <class... Parts>
[[noreturn]] void invalid_model(const Parts&... parts) {
  fail(ErrorCode::InvalidModel, parts...);
}

template <class... Parts>
[[noreturn]] void unsupported(const Parts&... parts) {
  fail(ErrorCode::Unsupported, parts...);
}

template <class... Parts>
[[noreturn]] void invalid_argument(const Parts&... parts) {
  fail(ErrorCode::InvalidArgument, parts...);
}

// Calls `work`, and turns the standard library's ways to run out of memory into an Error.
template <class Work>
decltype(auto) report_exhaustion(const Work& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::OutOfMemory, "out of memory");
  } catch (const std::length_error&) {
    fail(ErrorCode::OutOfMemory, "out of memory: more was asked for than can be addressed");
  }
}

}  // namespace kaon
