#include "support/failure.h"

#include <filesystem>
#include <new>

namespace kaon::cli {
namespace {

ExitCode exit_code_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::Io: return ExitCode::Io;
    case ErrorCode::InvalidModel: return ExitCode::InvalidModel;
    case ErrorCode::Unsupported: return ExitCode::Unsupported;
    case ErrorCode::InvalidArgument: return ExitCode::Usage;
    case ErrorCode::OutOfMemory: return ExitCode::OutOfMemory;
    case ErrorCode::Device: return ExitCode::Device;
    case ErrorCode::Cancelled: break;
  }
  return ExitCode::Internal;
}

}  // namespace

std::string about(std::string_view subject, std::string_view message) {
  const std::string prefix = fmt::format("{}: ", subject);
  return fmt::format("{}{}", message.starts_with(prefix) ? "" : prefix, message);
}

Failure describe(const std::exception& error) {
  if (const auto* known = dynamic_cast<const Error*>(&error)) {
    return {exit_code_of(known->code()), known->what()};
  }
  if (const auto* file = dynamic_cast<const std::filesystem::filesystem_error*>(&error)) {
    return {ExitCode::Io, fmt::format("{}: {}", file->path1().string(), file->code().message())};
  }
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return {ExitCode::OutOfMemory, "out of memory"};
  return {ExitCode::Internal, fmt::format("internal error: {}", error.what())};
}

}  // namespace kaon::cli
