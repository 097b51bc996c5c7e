#include "formats/npy_header.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "support/failure.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = std::size_t{1} << 20U;
constexpr std::size_t kAlignment = 64;

struct TypeCode {
  std::string_view code;
  DataType type;
};

constexpr std::array<TypeCode, 13> kTypeCodes{{
    {"f2", DataType::Float16},
    {"f4", DataType::Float32},
    {"f8", DataType::Float64},
    {"i1", DataType::Int8},
    {"i2", DataType::Int16},
    {"i4", DataType::Int32},
    {"i8", DataType::Int64},
    {"u1", DataType::UInt8},
    {"u2", DataType::UInt16},
    {"u4", DataType::UInt32},
    {"u8", DataType::UInt64},
    {"b1", DataType::Bool},
    {"V2", DataType::BFloat16},
}};

[[noreturn]] void refuse_arrays_of(std::string_view kind) {
  fail(ErrorCode::Unsupported, "{} arrays are not supported; save plain numbers or str instead", kind);
}

DataType type_of(std::string_view code) {
  const auto* known = std::ranges::find(kTypeCodes, code, &TypeCode::code);
  if (known != kTypeCodes.end()) return known->type;
  switch (code.empty() ? ' ' : code[0]) {
    case 'O': refuse_arrays_of("object");
    case 'S': refuse_arrays_of("byte string");
    case 'c': refuse_arrays_of("complex");
    case 'M':
    case 'm': refuse_arrays_of("date and time");
    default: refuse_arrays_of(fmt::format("'{}'", code));
  }
}

class DictionaryParser {
 public:
  explicit DictionaryParser(std::string_view text) : rest_(text) {}

  NpyHeader parse() {
    std::set<std::string_view> keys;
    sequence("{", "}", [&] {
      const std::string_view key = string();
      expect(":");
      entry(key);
      keys.insert(key);
    });
    skip_spaces();
    if (keys.size() != 3 || !rest_.empty()) malformed();
    return header_;
  }

 private:
  [[noreturn]] static void malformed() { fail(ErrorCode::Io, "the .npy header is malformed"); }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skip_spaces() { take(rest_.find_first_not_of(" \t\r\n")); }

  bool accept(std::string_view token) {
    skip_spaces();
    return rest_.starts_with(token) && !take(token.size()).empty();
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed();
  }

  template <class Item>
  void sequence(std::string_view open, std::string_view close, const Item& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = take(rest_.find(quote));
    expect(quote);
    return text;
  }

  std::int64_t size() {
    const std::string_view digits = take(rest_.find_first_not_of("0123456789"));
    if (digits.empty()) malformed();
    accept("L");  // as Python 2 wrote long integers
    const std::optional<std::int64_t> value = parse_number<std::int64_t>(digits);
    if (!value) fail(ErrorCode::Io, "the size of an axis overflows");
    return *value;
  }

  void entry(std::string_view key) {
    if (key == "descr") {
      if (accept("[")) refuse_arrays_of("structured");
      std::string_view code = string();
      header_.big_endian = code.starts_with('>');
      if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
      if (code.starts_with('U')) header_.characters = parse_number<std::uint32_t>(code.substr(1)).value_or(0);
      header_.type = header_.characters > 0 ? DataType::String : type_of(code);
    } else if (key == "fortran_order") {
      header_.fortran_order = accept("True");
      if (!header_.fortran_order) expect("False");
    } else if (key == "shape") {
      std::vector<std::int64_t> sizes;
      sequence("(", ")", [&] { sizes.push_back(size()); });
      header_.shape = Shape(sizes);
    } else {
      malformed();
    }
  }

  std::string_view rest_;
  NpyHeader header_;
};

}  // namespace

NpyHeader read_npy_header(ByteSource& source) {
  std::string start(kMagic.size() + 2, '\0');
  source.read(start.data(), start.size());
  if (!start.starts_with(kMagic)) fail(ErrorCode::Io, "not a .npy file");
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  if (version < 1 || version > 3) fail(ErrorCode::Unsupported, ".npy version {} is not supported", version);

  std::uint32_t length = 0;
  source.read(&length, version == 1 ? 2 : 4);
  if (length > kMaxHeaderBytes)
    fail(ErrorCode::Io, "the .npy header is longer than {} bytes", kMaxHeaderBytes);
  std::string dictionary(length, '\0');
  source.read(dictionary.data(), length);
  return DictionaryParser(dictionary).parse();
}

std::string encode_npy_header(DataType type, const Shape& shape, std::size_t characters) {
  std::string sizes;
  for (const std::int64_t size : shape) sizes += fmt::format("{}{}", sizes.empty() ? "" : ", ", size);
  if (shape.rank() == 1) sizes += ',';
  const std::string code = type == DataType::String
                               ? fmt::format("U{}", characters)
                               : std::string(std::ranges::find(kTypeCodes, type, &TypeCode::type)->code);
  std::string dictionary = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                       size_of(type) == 1 ? '|' : '<', code, sizes);
  const std::size_t unpadded = kMagic.size() + 4 + dictionary.size() + 1;
  dictionary.append((kAlignment - unpadded % kAlignment) % kAlignment, ' ').push_back('\n');

  std::string header(kMagic);
  header += {1, 0, static_cast<char>(dictionary.size() % 256), static_cast<char>(dictionary.size() / 256)};
  return header + dictionary;
}

}  // namespace kaon::cli
