#include "host/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cwctype>
#include <limits>

#include "base/fail.h"
#include "base/unicode.h"
#include "kaon/text.h"
#include "kernels/lookup.h"

namespace kaon::host {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";

std::span<const char* const> texts_of(const TensorView& x) { return x.values<const char*>(); }

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kWhiteSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kWhiteSpace) + 1);
}

// Text is written twice: without memory to measure it, and then with.
struct Writer {
  char* data = nullptr;
  std::int64_t size = 0;

  void add(std::string_view piece) {
    if (data != nullptr) piece.copy(data + size, piece.size());
    size += std::ssize(piece);
  }
  void end_string() { add("\0"sv); }
  void allocate(OutputAllocator& results) {
    *this = {static_cast<char*>(allocate_scratch(results, 1, size))};
  }
};

void make_texts(const Shape& shape, OutputAllocator& results, const auto& write) {
  Writer writer;
  for (std::int64_t i = 0; i < shape.element_count(); ++i) {
    write(i, writer);
    writer.end_string();
  }
  writer.allocate(results);
  auto* texts = allocate<const char*>(results, 0, shape);
  for (std::int64_t i = 0; i < shape.element_count(); ++i) {
    texts[i] = writer.data + writer.size;
    write(i, writer);
    writer.end_string();
  }
}

// `split` calls its second argument on each part of its first. If no string has more than `marks`, none has
// any.
void make_parts(Inputs inputs, OutputAllocator& results, std::int64_t marks, const auto& split) {
  const auto texts = texts_of(inputs[0]);
  auto* counts = allocate<std::int64_t>(results, 2, {std::ssize(texts)});
  Writer writer;
  std::int64_t width = 0;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    counts[i] = 0;
    split(texts[i], [&](std::string_view part) {
      writer.size += std::ssize(part) + 1;
      width = std::max(width, ++counts[i]);
    });
  }
  if (width == marks) width = 0;
  writer.allocate(results);
  auto* parts = allocate<const char*>(results, 0, {std::ssize(texts), width});
  for (std::size_t i = 0; i < texts.size() && width > 0; ++i) {
    split(texts[i], [&](std::string_view part) {
      *parts++ = writer.data + writer.size;
      writer.add(part);
      writer.end_string();
    });
    parts = std::fill_n(parts, width - counts[i], texts_of(inputs[1])[0]);
  }
}

// Whatever the host's own locale.
std::uint32_t with_case(std::uint32_t code, bool upper) {
  static const locale_t kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (code < 0x80) return code - (upper ? 'a' : 'A') < 26 ? code ^ 0x20U : code;
  if (kUnicode == nullptr) unsupported("changing the case of text beyond ASCII needs the locale C.UTF-8");
  return upper ? towupper_l(code, kUnicode) : towlower_l(code, kUnicode);
}

template <class T>
bool parse_whole(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

template <class T>
T parse_number(std::string_view given) {
  std::string_view text = trimmed(given);
  if (text.starts_with('+')) text.remove_prefix(1);
  if (T value = 0; parse_whole(text, value)) return value;
  using Limits = std::numeric_limits<T>;
  if (double real = 0; parse_whole(text, real) && real > static_cast<double>(Limits::lowest()) - 1 &&
                       real < static_cast<double>(Limits::max())) {
    return static_cast<T>(real);
  }
  invalid_argument("'", printable(shortened(given, 40)), "' is not a number, or is out of range");
}

// As ONNX Runtime prints them.
template <class T>
void print_number(T value, Writer& writer) {
  std::array<char, 32> digits{};
  char *const first = digits.data(), *const last = first + digits.size();
  if constexpr (std::is_integral_v<T>) {
    writer.add({first, std::to_chars(first, last, value).ptr});
  } else if (std::isfinite(value)) {
    writer.add({first, std::to_chars(first, last, value, std::chars_format::general, 8).ptr});
  } else {
    writer.add(std::isnan(value) ? "NaN" : value < 0 ? "-INF" : "INF");
  }
}

void visit_widest(DataType type, const auto& function) {
  if (type == DataType::Float64) return function(0.0);
  type == DataType::Int64 ? function(std::int64_t{}) : function(std::uint64_t{});
}

std::size_t first_length(std::string_view text) {
  return text.empty() ? 1 : std::max<std::size_t>(first_character(text).length, 1);
}

bool has_characters(std::string_view text, std::int64_t least) {
  for (; least > 0 && !text.empty(); --least) text.remove_prefix(first_length(text));
  return least <= 0;
}

void find_tokens(const Tokenize& op, std::size_t pattern, std::string_view text, void* scratch,
                 const auto& take) {
  if (!has_characters(text, op.least_characters)) return;
  if (pattern == op.patterns.size()) return take(text);
  std::size_t part = 0;
  for (std::size_t from = 0; from < text.size();) {
    const auto match = kernels::find_match(op.patterns[pattern], text, from, scratch);
    if (!match) break;
    const std::size_t start = match->data() - text.data();
    const bool counts = has_characters(*match, op.are_separators ? 1 : op.least_characters);
    from = start + (counts ? match->size() : first_length(text.substr(start)));
    if (!counts) continue;
    find_tokens(op, pattern + 1, op.are_separators ? text.substr(part, start - part) : *match, scratch, take);
    part = from;
  }
  if (op.are_separators) find_tokens(op, pattern + 1, text.substr(part), scratch, take);
}

}  // namespace

void perform(const ChangeCase& op, Inputs inputs, OutputAllocator& results) {
  make_texts(inputs[0].shape(), results, [&](std::int64_t i, Writer& writer) {
    for (std::string_view rest = texts_of(inputs[0])[i]; !rest.empty();
         rest.remove_prefix(first_length(rest))) {
      writer.add(to_utf8(std::array{with_case(first_character(rest).code, op.to_upper)}));
    }
  });
}

void perform(const JoinTexts& /*op*/, Inputs inputs, OutputAllocator& results) {
  make_texts(inputs[0].shape(), results, [&](std::int64_t i, Writer& writer) {
    for (const TensorView& input : inputs) writer.add(texts_of(input)[i]);
  });
}

void perform(const MatchTexts& op, Inputs inputs, OutputAllocator& results) {
  void* scratch = allocate_scratch(results, 1, kernels::regex_scratch_bytes(op.regex));
  std::ranges::transform(
      texts_of(inputs[0]), allocate<bool>(results, 0, inputs[0].shape()),
      [&](std::string_view text) { return kernels::find_match(op.regex, text, 0, scratch) == text; });
}

void perform(const ParseNumbers& op, Inputs inputs, OutputAllocator& results) {
  visit_widest(op.type, [&]<class T>(T) {
    std::ranges::transform(texts_of(inputs[0]), allocate<T>(results, 0, inputs[0].shape()), parse_number<T>);
  });
}

void perform(const PrintNumbers& /*op*/, Inputs inputs, OutputAllocator& results) {
  visit_widest(inputs[0].type(), [&]<class T>(T) {
    make_texts(inputs[0].shape(), results,
               [&](std::int64_t i, Writer& writer) { print_number(inputs[0].values<T>()[i], writer); });
  });
}

void perform(const RankTexts& /*op*/, Inputs inputs, OutputAllocator& results) {
  const auto texts = texts_of(inputs[0]);
  const std::span sorted(
      static_cast<const char**>(allocate_scratch(results, 1, static_cast<std::int64_t>(texts.size_bytes()))),
      texts.size());
  std::ranges::copy(texts, sorted.begin());
  std::ranges::sort(sorted, kernels::KeyOrder());
  std::ranges::transform(texts, allocate<std::int64_t>(results, 0, inputs[0].shape()), [&](const char* text) {
    return std::ranges::lower_bound(sorted, text, kernels::KeyOrder()) - sorted.begin();
  });
}

void perform(const SplitTexts& op, Inputs inputs, OutputAllocator& results) {
  const std::string_view delimiter = texts_of(inputs[2])[0];
  make_parts(inputs, results, 0, [&](std::string_view rest, const auto& take) {
    if (delimiter.empty()) rest = trimmed(rest);
    if (rest.empty()) return;
    for (std::int64_t splits = 0; splits != op.most_splits; ++splits) {
      const std::size_t end = delimiter.empty() ? rest.find_first_of(kWhiteSpace) : rest.find(delimiter);
      if (end == std::string_view::npos) break;
      take(rest.substr(0, end));
      rest = delimiter.empty() ? trimmed(rest.substr(end)) : rest.substr(end + delimiter.size());
    }
    take(rest);
  });
}

void perform(const Tokenize& op, Inputs inputs, OutputAllocator& results) {
  std::int64_t bytes = 0;
  for (const kernels::Regex& pattern : op.patterns)
    bytes = std::max(bytes, kernels::regex_scratch_bytes(pattern));
  void* scratch = allocate_scratch(results, 3, bytes);
  make_parts(inputs, results, op.marks_ends ? 2 : 0, [&](std::string_view text, const auto& take) {
    if (op.marks_ends) take("\x02");
    find_tokens(op, 0, text, scratch, take);
    if (op.marks_ends) take("\x03");
  });
}

}  // namespace kaon::host
