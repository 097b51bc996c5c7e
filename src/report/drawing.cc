#include "report/drawing.h"

#include "base/fail.h"
#include "kaon/text.h"

namespace kaon::report {
namespace {

constexpr std::size_t kLongestLine = 72, kMostLines = 12;

// In a label a backslash starts an escape, and an ampersand an entity.
std::string escaped(std::string_view line) {
  std::string result;
  for (const char character : shortened(printable(line), kLongestLine)) {
    if (character == '"' || character == '\\') result += '\\';
    result += character;
    if (character == '&') result += "amp;";
  }
  return result;
}

}  // namespace

Drawing::Box Drawing::add_box(const std::vector<std::string>& lines, Look look) {
  constexpr std::string_view kFills[] = {"#fdf0d5", "#dbe9f6", "#f2f2f2"};
  std::string label;
  for (std::size_t i = 0; i < std::min(lines.size(), kMostLines); ++i)
    label += (i == 0 ? "" : "\\n") + escaped(lines[i]);
  if (lines.size() > kMostLines) label += text("\\nand ", lines.size() - kMostLines, " more");
  boxes_ +=
      text('n', count_, " [label=\"", label, "\", fillcolor=\"", kFills[static_cast<int>(look)], "\"];\n");
  return count_++;
}

void Drawing::add_arrow(Box from, Box to) { arrows_ += text('n', from, " -> n", to, ";\n"); }

void Drawing::open_frame(std::string_view title) {
  boxes_ += text("subgraph cluster", count_++, " {\nlabel=\"", escaped(title), "\";\n");
}

std::string Drawing::finish() const {
  return "strict digraph {\n"
         "graph [fontname=\"sans-serif\", fontsize=10, labeljust=l, color=\"#999999\", style=rounded];\n"
         "node [fontname=\"sans-serif\", fontsize=10, shape=box, style=\"rounded,filled\", "
         "color=\"#999999\"];\n" +
         boxes_ + arrows_ + "}\n";
}

}  // namespace kaon::report
