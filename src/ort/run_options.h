#pragma once

#include <atomic>
#include <string>

#include "ort/session_options.h"

// Several runs may use it at once, while another thread terminates them.
struct OrtRunOptions {
  int verbosity = 0;
  int severity = -1;
  std::string tag;
  kaon::ort::Entries entries;
  std::atomic<bool> terminated = false;
};
