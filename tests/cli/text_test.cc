#include "support/text.h"

#include <gmock/gmock.h>

#include "data/names.h"
#include "kaon/error.h"

namespace kaon::cli {
namespace {

using testing::ElementsAre;
using Names = std::vector<std::string>;

TEST(Printable, KeepsTextAndEscapesTheRest) {
  EXPECT_EQ(printable("énergie 粒子 𝜋"), "énergie 粒子 𝜋");
  EXPECT_EQ(printable("a\nb\033[2J\x7f"), "a\\x0ab\\x1b[2J\\x7f");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");           // a control character in two bytes
  EXPECT_EQ(printable("\xc0\xaf"), "\\xc0\\xaf");           // an overlong slash
  EXPECT_EQ(printable("\xed\xa0\x80"), "\\xed\\xa0\\x80");  // a surrogate
  EXPECT_EQ(printable("caf\xe9"), "caf\\xe9");
}

TEST(Units, ChangeBeforeRoundingReachesAThousand) {
  EXPECT_EQ(format_seconds(0.0009996), "1 ms");
  EXPECT_EQ(format_seconds(2.344e-6), "2.34 us");
  EXPECT_EQ(format_seconds(4000), "4000 s");
  EXPECT_EQ(format_bytes(0), "0 B");
  EXPECT_EQ(format_bytes(310'400'000), "310 MB");
}

TEST(Columns, AlignByCharacters) {
  const std::vector<Row> rows{{"é", "1"}, {"abc", "2"}, {"x", ""}};
  EXPECT_THAT(align_columns(rows), ElementsAre("é    1", "abc  2", "x"));
}

TEST(Assignments, TakeTheLongestName) {
  const Names names{"a", "a=b"};
  EXPECT_EQ(parse_assignment(names, "a=b=c.npy", "input").index, 1);
  EXPECT_EQ(parse_assignment(names, "a=run=7.npy", "input").value, "run=7.npy");
  EXPECT_THROW(parse_assignment(names, "ab=1", "input"), Error);
}

TEST(SafeNames, FilesStayInTheirFolderAndApart) {
  EXPECT_THAT(safe_names(Names{"../up", "/abs", "a/b", "a_b", "A_B", "", "..", "x\ny", "é:0"}, NameUse::File),
              ElementsAre("_.._up", "_abs", "a_b~3", "a_b", "A_B~2", "_", "_..", "x_x0ay", "é:0"));
}

TEST(SafeNames, LongNamesAreCutAndStayDistinct) {
  const std::string stem(300, 'n');
  EXPECT_THAT(safe_names(Names{stem + "1", stem + "2"}, NameUse::File),
              ElementsAre(stem.substr(0, 200), stem.substr(0, 200) + "~2"));
}

TEST(SafeNames, ArchivesKeepHarmlessSlashes) {
  EXPECT_THAT(safe_names(Names{"dense/Add:0", "/head/out", "a/../../b", "y", "Y"}, NameUse::ArchiveEntry),
              ElementsAre("dense/Add:0", "_head_out", "a_.._.._b", "y", "Y"));
}

}  // namespace
}  // namespace kaon::cli
