#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "kaon/context.h"
#include "ort/session_options.h"

// Several runs may use it at once, while another thread terminates them.
struct OrtRunOptions {
  int verbosity = 0;
  int severity = -1;
  std::string tag;
  kaon::ort::Entries entries;

  mutable std::mutex mutex;  // for the next two
  bool terminated = false;
  mutable std::vector<kaon::Context*> running;
};

namespace kaon::ort {

// While it lives, terminating `options` cancels `context`. Throws if they are terminated already.
class Terminable {
 public:
  Terminable(const OrtRunOptions* options, Context& context) : options_(options), context_(context) {
    if (options_ != nullptr) enter();
  }
  Terminable(const Terminable&) = delete;
  Terminable& operator=(const Terminable&) = delete;
  ~Terminable() {
    if (options_ != nullptr) leave();
  }

 private:
  void enter();
  void leave();

  const OrtRunOptions* options_;
  Context& context_;
};

}  // namespace kaon::ort
