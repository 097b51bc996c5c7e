#include "kernels/regex.h"

#include <algorithm>
#include <span>
#include <utility>

#include "base/unicode.h"

namespace kaon::kernels {
namespace {

using Kind = Regex::Kind;

bool is_word(char c) {
  return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

bool holds(Kind test, std::string_view text, std::size_t at) {
  const bool is_first = at == 0, is_last = at == text.size();
  switch (test) {
    case Kind::TextStart: return is_first;
    case Kind::TextEnd: return is_last;
    case Kind::LineStart: return is_first || text[at - 1] == '\n';
    case Kind::LineEnd: return is_last || text[at] == '\n';
    default:
      return ((!is_first && is_word(text[at - 1])) != (!is_last && is_word(text[at]))) ==
             (test == Kind::WordEdge);
  }
}

class Search {
 public:
  // A partial match.
  struct Path {
    std::size_t state;
    std::size_t start;
  };
  static constexpr std::size_t kBytesPerState = 2 * sizeof(Path) + 2 * sizeof(std::size_t);

  Search(const Regex& regex, std::string_view text, void* scratch)
      : regex_(regex),
        text_(text),
        room_(regex.states.size() + 1),
        paths_(static_cast<Path*>(scratch)),
        old_paths_(paths_ + room_),
        reached_at_(reinterpret_cast<std::size_t*>(old_paths_ + room_)),
        stack_(reached_at_ + room_) {
    std::fill_n(reached_at_, room_, SIZE_MAX);
  }

  // Paths stay in the order of their starts, so the earliest wins each state.
  std::optional<std::string_view> run(std::size_t at) {
    while (true) {
      if (best_start_ == SIZE_MAX) enter({0, at}, at);
      if (at == text_.size() || (count_ == 0 && best_start_ != SIZE_MAX)) break;
      const Character character = first_character(text_.substr(at));
      at += std::max<std::size_t>(character.length, 1);
      std::swap(paths_, old_paths_);
      for (const Path& path : std::span(old_paths_, std::exchange(count_, 0))) {
        if (path.start <= best_start_ && takes(path.state, character.code))
          enter({path.state + 1, path.start}, at);
      }
    }
    if (best_start_ == SIZE_MAX) return std::nullopt;
    return text_.substr(best_start_, best_end_ - best_start_);
  }

 private:
  bool takes(std::size_t set, std::uint32_t code) const {
    const auto first = regex_.bounds.begin() + regex_.states[set].first;
    return (std::upper_bound(first, regex_.bounds.begin() + regex_.states[set].second, code) - first) % 2 ==
           1;
  }

  // Follows all that takes no character.
  void enter(const Path& path, std::size_t at) {
    std::size_t height = 0;
    const auto reach = [&](std::size_t state) {
      if (std::exchange(reached_at_[state], at) != at) stack_[height++] = state;
    };
    for (reach(path.state); height > 0;) {
      const std::size_t index = stack_[--height];
      if (index == regex_.states.size()) {
        best_start_ = path.start;
        best_end_ = at;
      } else if (const Regex::State& state = regex_.states[index]; state.kind == Kind::Set) {
        paths_[count_++] = {index, path.start};
      } else if (state.kind == Kind::Fork) {
        reach(index + state.first);
        reach(index + state.second);
      } else if (holds(state.kind, text_, at)) {
        reach(index + 1);
      }
    }
  }

  const Regex& regex_;
  std::string_view text_;
  std::size_t room_;
  Path* paths_;
  Path* old_paths_;
  std::size_t* reached_at_;
  std::size_t* stack_;
  std::size_t count_ = 0;
  std::size_t best_start_ = SIZE_MAX;
  std::size_t best_end_ = 0;
};

}  // namespace

std::int64_t regex_scratch_bytes(const Regex& regex) {
  return static_cast<std::int64_t>((regex.states.size() + 1) * Search::kBytesPerState);
}

std::optional<std::string_view> find_match(const Regex& regex, std::string_view text, std::size_t from,
                                           void* scratch) {
  return Search(regex, text, scratch).run(from);
}

}  // namespace kaon::kernels
