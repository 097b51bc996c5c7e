// Text for people. Names come from files, so they may hold anything.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kaon/export.h"

namespace kaon {

// Both put the replacement character for what is not valid.
KAON_API std::vector<std::uint32_t> from_utf8(std::string_view text);
KAON_API std::string to_utf8(std::span<const std::uint32_t> codes);

// Writes as \xNN every byte that is not UTF-8, or that would steer a terminal.
KAON_API std::string printable(std::string_view text);

// With "..." for all after the first `most` characters.
KAON_API std::string shortened(std::string_view text, std::size_t most);

// "1 case", "2 cases"
KAON_API std::string counted(std::size_t count, std::string_view noun);
// Three significant digits, or more for a larger whole number: "0.125", "1250".
KAON_API std::string format_figure(double value);
// With a unit: "1.25 ms", "310 MB", "2.1 GFLOP".
KAON_API std::string format_seconds(double seconds);
KAON_API std::string format_bytes(std::size_t bytes);
KAON_API std::string format_flops(double flops);

// Rows of cells as printable lines of aligned columns. The first `figures` columns are set to the right.
using Row = std::vector<std::string>;
KAON_API std::vector<std::string> align_columns(std::span<const Row> rows, std::size_t figures = 0);

}  // namespace kaon
