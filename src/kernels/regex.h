// Matches regular expressions by following all of an automaton's states at once, so in linear time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace kaon::kernels {

struct Regex {
  enum class Kind : std::uint8_t { Set, Fork, TextStart, TextEnd, LineStart, LineEnd, WordEdge, NoWordEdge };

  // A Set takes one character that `bounds[first]` to before `bounds[second]` let in. A Fork goes on at two
  // distances from itself. The others test a place. To pass the last state is to match.
  struct State {
    Kind kind;
    std::int32_t first = 0;
    std::int32_t second = 0;
  };

  std::vector<State> states;
  // For each set, in rising order, the codes at which it starts and stops.
  std::vector<std::uint32_t> bounds;
};

std::int64_t regex_scratch_bytes(const Regex& regex);

// The leftmost match that starts at `from` or later, and of those the longest. The text is UTF-8.
std::optional<std::string_view> find_match(const Regex& regex, std::string_view text, std::size_t from,
                                           void* scratch);

}  // namespace kaon::kernels
