#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <set>

#include "kaon/error.h"
#include "support/console.h"
#include "support/staged_files.h"

namespace kaon::cli {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

void write_new(const WriteAt& write) { write(0, std::as_bytes(std::span(std::string_view("new")))); }

std::string contents(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator(file), {}};
}

// A folder that holds one file, "old".
class InFolder : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directory(folder_);
    std::ofstream(folder_ / "old") << "old";
  }
  void TearDown() override { fs::remove_all(folder_); }

  fs::path at(const char* name) const { return folder_ / name; }

  std::set<std::string> listing() const {
    std::set<std::string> names;
    for (const auto& entry : fs::recursive_directory_iterator(folder_)) {
      names.insert(entry.path().lexically_relative(folder_).string());
    }
    return names;
  }

 private:
  fs::path folder_ = fs::path(testing::TempDir()) / ("kaon-cli-" + std::to_string(getpid()));
};

TEST_F(InFolder, StagedFilesAppearOnCommit) {
  StagedFiles staged;
  staged.add(at("old"), write_new);
  staged.add(at("a/b/c"), write_new);
  EXPECT_EQ(contents(at("old")), "old");
  EXPECT_FALSE(fs::exists(at("a/b/c")));
  staged.commit();
  EXPECT_THAT(listing(), ElementsAre("a", "a/b", "a/b/c", "old"));
  EXPECT_EQ(contents(at("old")), "new");
}

TEST_F(InFolder, AFailureLeavesNothing) {
  {
    StagedFiles staged;
    staged.add(at("old"), write_new);
    staged.add(at("a/b/c"), write_new);
    EXPECT_THROW(staged.add(at("old/file"), write_new), Error);
  }
  EXPECT_THAT(listing(), ElementsAre("old"));
  EXPECT_EQ(contents(at("old")), "old");
}

TEST_F(InFolder, AnInterruptLeavesNothingAndEndsTheProcess) {
  const auto interrupted_write = [&](int signal) {
    static_cast<void>(std::signal(signal, SIG_DFL));
    StagedFiles staged;
    staged.add(at("old"), write_new);
    staged.add(at("a/b"), [signal](const WriteAt& write) {
      write_new(write);
      static_cast<void>(std::raise(signal));
      write_new(write);
    });
    staged.commit();
  };
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGPIPE}) {
    EXPECT_EXIT(interrupted_write(signal), testing::KilledBySignal(signal), "");
    EXPECT_THAT(listing(), ElementsAre("old"));
  }
  EXPECT_EQ(contents(at("old")), "old");
}

TEST_F(InFolder, ProgressInALogIsSparseAndPlain) {
  std::FILE* log = std::fopen(at("log").c_str(), "w");
  ASSERT_NE(log, nullptr);
  {
    Console console(log, log);
    console.set_status("running");
    for (int second = 0; second < 15; ++second) console.show_progress(second);
    console.print("done\033");
  }
  EXPECT_EQ(std::fclose(log), 0);
  EXPECT_EQ(contents(at("log")), "kaon: [3 s] running\nkaon: [13 s] running\ndone\\x1b\n");
}

TEST(Console, ProgressOnATerminalIsErasedBeforeResults) {
  setenv("TERM", "xterm", 1);
  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
  std::FILE* terminal = fdopen(open(ptsname(screen), O_WRONLY | O_NOCTTY), "w");
  ASSERT_NE(terminal, nullptr);
  {
    Console console(terminal, terminal);
    console.set_status("running");
    console.show_progress(1);
    console.print("done");
  }
  std::string shown;
  for (char next = 0; next != '\n' && read(screen, &next, 1) == 1;) shown += next;
  EXPECT_EQ(std::fclose(terminal), 0);
  close(screen);
  EXPECT_THAT(shown, testing::HasSubstr("[1 s] running"));
  EXPECT_THAT(shown, testing::EndsWith("\r\033[Kdone\r\n"));
}

}  // namespace
}  // namespace kaon::cli
