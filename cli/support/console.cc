#include "support/console.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "support/failure.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

constexpr std::chrono::milliseconds kTick{250};
constexpr double kLiveDelay = 0.5;
constexpr double kPlainDelay = 3;
constexpr double kPlainInterval = 10;

bool can_redraw(std::FILE* stream) {
  const char* terminal = std::getenv("TERM");
  return isatty(fileno(stream)) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

bool write_now(std::FILE* stream, const std::string& text) {
  return std::fputs(text.c_str(), stream) >= 0 && std::fflush(stream) == 0;
}

}  // namespace

Console::Console(std::FILE* results, std::FILE* messages)
    : results_(results),
      messages_(messages),
      live_(can_redraw(messages)),
      due_(live_ ? kLiveDelay : kPlainDelay),
      ticker_(&Console::tick_until_closed, this) {}

Console::~Console() {
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
  }
  closing_.notify_one();
  ticker_.join();
  erase_live_line();
}

void Console::print(std::string_view line) { print_verbatim(printable(line)); }

void Console::print_verbatim(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  erase_live_line();
  if (!write_now(results_, line + '\n')) {
    fail(ErrorCode::Io, "cannot print the results: {}", std::generic_category().message(errno));
  }
}

void Console::print_lines(std::string_view lines) {
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    print(line);
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
}

void Console::note(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  erase_live_line();
  write_now(messages_, "kaon: " + printable(line) + '\n');
}

void Console::set_status(std::string_view status) {
  const std::scoped_lock lock(mutex_);
  status_ = printable(status);
}

void Console::show_progress(double elapsed) {
  const std::scoped_lock lock(mutex_);
  if (status_.empty() || elapsed < due_) return;
  const std::string line = fmt::format("[{:.0f} s] {}", elapsed, status_);
  if (live_) {
    // Wrapping is off while the line is written: a wrapped line could not be erased.
    write_now(messages_, "\r\033[K\033[?7l" + line + "\033[?7h");
    drawn_ = true;
  } else {
    write_now(messages_, "kaon: " + line + '\n');
    due_ = elapsed + kPlainInterval;
  }
}

void Console::tick_until_closed() {
  std::unique_lock lock(mutex_);
  while (!closing_.wait_for(lock, kTick, [this] { return closed_; })) {
    lock.unlock();
    show_progress(stopwatch_.seconds());
    lock.lock();
  }
}

void Console::erase_live_line() {
  if (std::exchange(drawn_, false)) write_now(messages_, "\r\033[K");
}

}  // namespace kaon::cli
