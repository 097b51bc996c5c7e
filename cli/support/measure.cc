#include "support/measure.h"

#include <fstream>
#include <string>

namespace kaon::cli {

// Not getrusage: its figure survives exec, so it can be that of the program which started this one.
std::optional<std::size_t> peak_memory() {
  std::ifstream status("/proc/self/status");
  std::size_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kibibytes) return kibibytes * 1024;
  }
  return std::nullopt;
}

}  // namespace kaon::cli
