#pragma once

#include <filesystem>

#include "kaon/session.h"
#include "support/console.h"

namespace kaon::cli {

// The options of every command that loads a model.
struct ModelOptions {
  SessionOptions session;
  bool verbose = false;
};

// Of a long table, unless --all is given.
inline constexpr std::size_t kShownRows = 30;

struct LoadedModel {
  Session session;
  double load_seconds;
};

// The GPU, or else the CPU's instruction set.
std::string_view processor_of(const Session& session);

// The library's warnings go to `console`, and so do its other messages if the options are verbose.
SessionOptions session_options(const ModelOptions& options, Console& console);

LoadedModel load_model(const std::filesystem::path& path, const ModelOptions& options, Console& console);

}  // namespace kaon::cli
