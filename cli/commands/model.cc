#include "commands/model.h"

#include <fmt/format.h>

#include <utility>

#include "support/measure.h"

namespace kaon::cli {

LoadedModel load_model(const std::filesystem::path& path, const ModelOptions& options, Console& console) {
  SessionOptions session_options = options.session;
  session_options.logger = [&console, verbose = options.verbose](LogLevel level, std::string_view message) {
    if (level == LogLevel::Warning) {
      console.note(fmt::format("warning: {}", message));
    } else if (verbose) {
      console.note(message);
    }
  };
  const Stopwatch stopwatch;
  Session session(path, session_options);
  return {std::move(session), stopwatch.seconds()};
}

}  // namespace kaon::cli
