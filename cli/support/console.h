#pragma once

#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "support/measure.h"

namespace kaon::cli {

// All that a command prints. Lines are made printable, since names come from files.
// Progress is drawn by a thread of its own, because one call of a model can take minutes.
class Console {
 public:
  Console(std::FILE* results, std::FILE* messages);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  // One line of the command's results.
  void print(std::string_view line);
  void print_lines(std::string_view lines);
  // For a program to read, and not from a file: every byte is kept.
  void print_verbatim(const std::string& line);
  // One line for the user, beside the results.
  void note(std::string_view line);
  // Says what the command is doing now. Quick commands never show it.
  void set_status(std::string_view status);
  // Shows the status if it is due, `elapsed` seconds into the command.
  void show_progress(double elapsed);

 private:
  void tick_until_closed();
  void erase_live_line();

  std::FILE* results_;
  std::FILE* messages_;
  bool live_;  // whether messages go to a terminal that can redraw a line
  bool drawn_ = false;
  bool closed_ = false;
  double due_;
  std::string status_;
  Stopwatch stopwatch_;
  std::mutex mutex_;
  std::condition_variable closing_;
  std::thread ticker_;
};

}  // namespace kaon::cli
