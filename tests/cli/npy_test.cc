// What NumPy itself writes is tested from Python. These are other writers' files, and damaged ones.
#include "formats/npy.h"

#include <gmock/gmock.h>

#include <cstring>
#include <string>
#include <utility>

#include "kaon/error.h"

namespace kaon::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class TextSource final : public ByteSource {
 public:
  explicit TextSource(std::string_view bytes) : ByteSource(bytes.size()), rest_(bytes) {}

 private:
  void fetch(void* destination, std::size_t count) override {
    std::memcpy(destination, rest_.data(), count);
    rest_.remove_prefix(count);
  }

  std::string_view rest_;
};

std::string npy(const std::string& dictionary, const std::string& elements = "") {
  return std::string("\x93NUMPY") + std::string{1, 0, static_cast<char>(dictionary.size()), 0} + dictionary +
         elements;
}

std::string npy_of(const std::string& code, const std::string& shape, const std::string& elements = "") {
  return npy("{'descr': '" + code + "', 'fortran_order': False, 'shape': " + shape + "}", elements);
}

Tensor parse(const std::string& file, DataType type = DataType::Int32) {
  TextSource source(file);
  return read_npy(source, type);
}

TEST(Npy, ReadsAnyKeyOrderQuotesAndLongIntegers) {
  const Tensor tensor = parse(npy(R"({"shape":(2L,3L),"fortran_order":True,"descr":"u1"})", "\1\2\3\4\5\6"));
  EXPECT_EQ(tensor.shape(), Shape({2, 3}));
  EXPECT_THAT(tensor.values<std::int32_t>(), ElementsAre(1, 3, 5, 2, 4, 6));
}

TEST(Npy, AnyNonZeroByteIsTrue) {
  EXPECT_THAT(parse(npy_of("|b1", "(2,)", {0, 7})).values<std::int32_t>(), ElementsAre(0, 1));
}

TEST(Npy, EveryTruncationIsAnError) {
  const std::string file = npy_of(">i2", "(2,)", "\1\2\3\4");
  EXPECT_THAT(parse(file).values<std::int32_t>(), ElementsAre(0x0102, 0x0304));
  for (std::size_t length = 0; length < file.size(); ++length) {
    EXPECT_THAT([&] { parse(file.substr(0, length)); }, ThrowsMessage<Error>(HasSubstr("truncated")));
  }
}

TEST(Npy, EveryUnfinishedHeaderIsAnError) {
  const std::string dictionary = "{'descr': '|u1', 'fortran_order': False, 'shape': (1, 1), }";
  for (std::size_t length = 0; length < dictionary.size(); ++length) {
    EXPECT_THROW(parse(npy(dictionary.substr(0, length), "x")), Error) << length;
  }
}

TEST(Npy, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"x,y\n1,2\n3,4\n", "not a .npy file"},
      {"\x93NUMPY\4\1..", "version 4"},
      {"\x93NUMPY\2\1\xff\xff\xff\xff", "header is longer"},
      {npy("{'descr': '<f4', 'shape': ()}"), "malformed"},
      {npy_of("<f4", "(-1,)"), "malformed"},
      {npy_of("<f4", "(99999999999999999999,)"), "overflows"},
      {npy_of("<f4", "(1099511627776,)"), "truncated"},
      {npy_of("|u1", "(1,)", "ab"), "stray bytes"},
      {npy_of("<f16", "()"), "'f16' arrays"},
      {npy_of("|V2", "()", "ab"), "only as bfloat16"},
  };
  for (const auto& test : cases) {
    EXPECT_THAT([&] { parse(test.first); }, ThrowsMessage<Error>(HasSubstr(test.second)));
  }
  EXPECT_THROW(parse(npy_of("<f8", "(4294967296, 4294967296)")), Error);
  EXPECT_THROW(parse(npy_of("<f8", "(2305843009213693952,)")), Error);
}

}  // namespace
}  // namespace kaon::cli
