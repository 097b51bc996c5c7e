#include <array>
#include <chrono>
#include <ctime>
#include <iomanip>
#include <sstream>

#include "kaon/generate.h"
#include "kaon/profile_export.h"

namespace kaon {

std::filesystem::path write_trace_events(const Profile& profile, const std::filesystem::path& prefix) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::system_clock::now();
  const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
  std::tm local{};
  std::ostringstream name;
  name.imbue(std::locale::classic());
  // The microseconds keep apart the sessions that a job ends together.
  name << prefix.filename().string() << std::put_time(localtime_r(&seconds, &local), "_%F_%H-%M-%S_")
       << std::setfill('0') << std::setw(6) << now.time_since_epoch() % 1s / 1us << ".json";
  write_files(std::array{GeneratedFile{name.str(), to_trace_events(profile)}}, prefix.parent_path());
  return prefix.parent_path() / name.str();
}

}  // namespace kaon
