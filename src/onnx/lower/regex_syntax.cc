// A jump is a distance, so the states of a part can be copied anywhere.
#include "onnx/lower/regex_syntax.h"

#include <algorithm>
#include <optional>

#include "base/fail.h"
#include "onnx/lower/regex_sets.h"

namespace kaon::onnx {
namespace {

using Kind = kernels::Regex::Kind;
using States = std::vector<kernels::Regex::State>;

constexpr int kMaxDepth = 64, kMaxRepeats = 1000;
constexpr std::size_t kMaxRepeatedStates = 1 << 18;

std::int32_t length_of(const States& states) { return static_cast<std::int32_t>(states.size()); }
void append(States& states, const States& more) { states.insert(states.end(), more.begin(), more.end()); }

class Parser {
 public:
  explicit Parser(std::string_view pattern) : in_{pattern} {}

  kernels::Regex parse() && {
    regex_.states = alternatives({}, 0);
    if (!in_.rest.empty()) invalid_model("the pattern has an unopened ')'");
    return std::move(regex_);
  }

 private:
  struct Flags {
    bool ignores_case = false, by_lines = false, dot_takes_newline = false;
  };
  struct Repeats {
    int least, most;  // -1 for no end
  };

  States alternatives(Flags flags, int depth) {
    if (depth > kMaxDepth) unsupported("the pattern nests groups more than ", kMaxDepth, " deep");
    States states;
    std::vector<std::int32_t> exits;
    while (true) {
      States part;
      while (!in_.rest.empty() && in_.rest[0] != '|' && in_.rest[0] != ')')
        append(part, repeated(atom(flags, depth)));
      const bool has_more = in_.take("|");
      if (has_more) states.push_back({Kind::Fork, 1, length_of(part) + 2});
      append(states, part);
      if (!has_more) break;
      exits.push_back(length_of(states));
      states.push_back({Kind::Fork});
    }
    for (const std::int32_t exit : exits) states[exit].first = states[exit].second = length_of(states) - exit;
    return states;
  }

  States repeated(const States& part) {
    const std::optional<Repeats> repeats = read_repeats();
    if (!repeats) return part;
    in_.take("?");  // it changes no longest match
    const auto [least, most] = *repeats;
    if (std::max(least, most) > kMaxRepeats || (most >= 0 && most < least))
      invalid_model("the pattern has a bad count");
    repeated_states_ += (part.size() + 1) * std::max({least, most, 1});
    if (repeated_states_ > kMaxRepeatedStates)
      unsupported("the pattern repeats more than ", kMaxRepeatedStates, " states");
    States states;
    const std::int32_t length = length_of(part);
    for (int i = 0; i < std::max({least, most, most < 0 ? 1 : 0}); ++i) {
      if (i >= least) states.push_back({Kind::Fork, 1, length + 1});
      append(states, part);
    }
    if (most < 0) states.push_back({Kind::Fork, 1, -length});
    return states;
  }

  // A brace that starts no count stands for itself.
  std::optional<Repeats> read_repeats() {
    if (in_.take("*")) return Repeats{0, -1};
    if (in_.take("+")) return Repeats{1, -1};
    if (in_.take("?")) return Repeats{0, 1};
    PatternReader ahead = in_;
    const std::optional<int> least = ahead.take("{") ? ahead.number(10) : std::nullopt;
    if (!least) return std::nullopt;
    const int most = ahead.take(",") ? ahead.number(10).value_or(-1) : *least;
    if (!ahead.take("}")) return std::nullopt;
    in_ = ahead;
    return Repeats{*least, most};
  }

  States atom(Flags& flags, int depth) {
    if (read_repeats()) invalid_model("the pattern has nothing to repeat");
    if (in_.take("(")) return group(flags, depth);
    if (in_.take("^")) return {{flags.by_lines ? Kind::LineStart : Kind::TextStart}};
    if (in_.take("$")) return {{flags.by_lines ? Kind::LineEnd : Kind::TextEnd}};
    if (in_.take("\\A")) return {{Kind::TextStart}};
    if (in_.take("\\z")) return {{Kind::TextEnd}};
    if (in_.take("\\b")) return {{Kind::WordEdge}};
    if (in_.take("\\B")) return {{Kind::NoWordEdge}};
    const auto first = static_cast<std::int32_t>(regex_.bounds.size());
    for (const auto& [start, stop] : read_set(in_, flags.ignores_case, flags.dot_takes_newline)) {
      regex_.bounds.insert(regex_.bounds.end(), {start, stop});
    }
    return {{Kind::Set, first, static_cast<std::int32_t>(regex_.bounds.size())}};
  }

  // Flags without a colon hold for the rest of the group around them.
  States group(Flags& outer, int depth) {
    Flags flags = outer;
    if (in_.take("?P<") || in_.take("?<")) {
      if (in_.take("=") || in_.take("!")) invalid_model("the pattern looks behind, which RE2 does not");
      while (in_.character() != '>') continue;
    } else if (in_.take("?")) {
      for (bool is_on = true; !in_.take(":");) {
        switch (in_.character()) {
          case 'i': flags.ignores_case = is_on; break;
          case 'm': flags.by_lines = is_on; break;
          case 's': flags.dot_takes_newline = is_on; break;
          case 'U': break;
          case '-': is_on = false; break;
          case ')': outer = flags; return {};
          default: invalid_model("the pattern has an unknown kind of group");
        }
      }
    }
    States states = alternatives(flags, depth + 1);
    if (!in_.take(")")) invalid_model("the pattern has an unclosed '('");
    return states;
  }

  PatternReader in_;
  kernels::Regex regex_;
  std::size_t repeated_states_ = 0;
};

}  // namespace

kernels::Regex parse_regex(std::string_view pattern) { return Parser(pattern).parse(); }

}  // namespace kaon::onnx
