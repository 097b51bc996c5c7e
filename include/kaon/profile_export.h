// A profile for other programs. A byte of a name that is not UTF-8 becomes the replacement character.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "kaon/export.h"
#include "kaon/profile.h"

namespace kaon {

// All but the timeline, under the names of the members.
KAON_API std::string to_json(const Profile& profile);
// The timeline in the Trace Event format, which Perfetto opens.
KAON_API std::string to_trace_events(const Profile& profile);
// Writes those to PREFIX_DATE_TIME.json, as ONNX Runtime names its profiles, and returns that path.
KAON_API std::filesystem::path write_trace_events(const Profile& profile,
                                                  const std::filesystem::path& prefix);
// The most spans that ONNX Runtime's option for profiling keeps, in Python and in the drop-in.
inline constexpr std::size_t kProfilingSpans = 1'000'000;

// What one core reaches with Kaon's own kernels.
struct Roofs {
  double flops_per_second;         // in a float32 product
  double cache_bytes_per_second;   // read and written, in a pass over 512 kB
  double memory_bytes_per_second;  // the same over 128 MB
};

// Takes a few tenths of a second. `isa` is as in SessionOptions.
KAON_API Roofs measure_roofs(std::string_view isa = {});

// One page that needs no other file: the time of each step, a roofline plot, and the memory plan over time.
KAON_API std::string to_html(const Profile& profile, std::string_view title,
                             const std::optional<Roofs>& roofs = std::nullopt);

}  // namespace kaon
