#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "kaon/session.h"

namespace kaon::ort {

// The file of EnableProfiling. As in ONNX Runtime it is written once: when asked for, or as the session ends.
class ProfileFile {
 public:
  // Without a prefix there is no file.
  ProfileFile(const Session& session, std::optional<std::string> prefix, Logger logger);
  ProfileFile(const ProfileFile&) = delete;
  ProfileFile& operator=(const ProfileFile&) = delete;
  ~ProfileFile();

  // Returns its path, or nothing if there is no file left to write.
  std::string write();

 private:
  const Session& session_;
  std::optional<std::string> prefix_;
  Logger logger_;
  std::mutex mutex_;
};

}  // namespace kaon::ort
