#include "commands/model.h"

#include <fmt/format.h>

#include <utility>

#include "kaon/device.h"
#include "support/measure.h"

namespace kaon::cli {

std::string_view processor_of(const Session& session) {
  const std::string& device = session.placement().device.id;
  return device == "cpu" ? session.isa() : device;
}

SessionOptions session_options(const ModelOptions& options, Console& console) {
  SessionOptions session = options.session;
  session.log_level = options.verbose ? LogLevel::Debug : LogLevel::Warning;
  session.logger = [&console](LogLevel level, std::string_view message) {
    console.note(fmt::format("{}{}", level == LogLevel::Warning ? "warning: " : "", message));
  };
  return session;
}

LoadedModel load_model(const std::filesystem::path& path, const ModelOptions& options, Console& console) {
  const Stopwatch stopwatch;
  Session session(path, session_options(options, console));
  return {std::move(session), stopwatch.seconds()};
}

}  // namespace kaon::cli
