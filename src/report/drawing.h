// Boxes and arrows in Graphviz's language. No text from a model is ever taken for syntax.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kaon::report {

class Drawing {
 public:
  using Box = std::size_t;
  enum class Look : std::uint8_t { Port, Work, View };

  Box add_box(const std::vector<std::string>& lines, Look look);
  void add_arrow(Box from, Box to);
  // The boxes that are added between the two lie in a frame.
  void open_frame(std::string_view title);
  void close_frame() { boxes_ += "}\n"; }

  std::string finish() const;

 private:
  std::size_t count_ = 0;
  std::string boxes_;
  std::string arrows_;
};

}  // namespace kaon::report
