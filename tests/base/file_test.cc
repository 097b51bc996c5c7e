#include "base/file.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <string>

#include "kaon/error.h"

namespace kaon {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string read_text(const std::filesystem::path& path) {
  const auto [memory, bytes] = read_file(path);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

TEST(ReadFile, GivesEveryByte) {
  const std::string path = testing::TempDir() + "kaon_read_file_" + std::to_string(getpid());
  for (const std::string& content : {std::string(), std::string("a\0\r\n", 4), std::string(10'000, 'x')}) {
    std::ofstream(path, std::ios::binary) << content;
    EXPECT_EQ(read_text(path), content);
  }
  std::filesystem::remove(path);
}

TEST(ReadFile, ReadsAPipe) {
  const std::string content(4096, 'x');
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], content.data(), content.size()), std::ssize(content));
  close(ends[1]);
  EXPECT_EQ(read_text("/dev/fd/" + std::to_string(ends[0])), content);
  close(ends[0]);
}

TEST(ReadFile, NamesThePathAndTheReason) {
  EXPECT_THAT([] { read_file("no/such.onnx"); },
              ThrowsMessage<Error>(HasSubstr("'no/such.onnx': No such file")));
  EXPECT_THAT([] { read_file(testing::TempDir()); }, ThrowsMessage<Error>(HasSubstr("Is a directory")));
}

}  // namespace
}  // namespace kaon
