#include "ort/profile_file.h"

#include <utility>

#include "kaon/profile_export.h"

namespace kaon::ort {

ProfileFile::ProfileFile(const Session& session, std::optional<std::string> prefix, Logger logger)
    : session_(session), prefix_(std::move(prefix)), logger_(std::move(logger)) {}

ProfileFile::~ProfileFile() {
  try {
    write();
  } catch (const std::exception& error) {
    logger_(LogLevel::Warning, error.what());
  }
}

std::string ProfileFile::write() {
  const std::lock_guard lock(mutex_);
  const std::optional<std::string> prefix = std::exchange(prefix_, std::nullopt);
  return prefix ? write_trace_events(session_.profile(), *prefix).string() : "";
}

}  // namespace kaon::ort
