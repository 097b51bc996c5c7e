#include "commands/bench_report.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/text.h"

namespace kaon::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kRow = "{:>9}  {:>9}  {:>9}  {:>7}  {:>9}  {:>9}  {:<6}  {}";

Json to_json(const BenchResult& result) {
  if (!result.error.empty()) return {{"case", result.name}, {"error", result.error}};
  return {{"case", result.name},
          {"isa", result.isa},
          {"data_sets", result.data_sets},
          {"passes", result.passes},
          {"median_ms", result.median * 1e3},
          {"min_ms", result.fastest * 1e3},
          {"max_ms", result.slowest * 1e3},
          {"load_ms", result.load_seconds * 1e3},
          {"scratch_bytes", result.scratch_bytes}};
}

}  // namespace

void print_bench_heading(Console& console) {
  console.print(fmt::format(kRow, "per call", "min", "max", "passes", "load", "scratch", "isa", "case"));
}

void print_bench_row(const BenchResult& result, Console& console) {
  if (!result.error.empty())
    return console.print(fmt::format(kRow, "ERROR", "", "", "", "", "", "", result.name));
  console.print(fmt::format(kRow, format_seconds(result.median), format_seconds(result.fastest),
                            format_seconds(result.slowest), result.passes,
                            format_seconds(result.load_seconds), format_bytes(result.scratch_bytes),
                            result.isa, result.name));
}

void print_bench_json(std::span<const BenchResult> results, const SessionOptions& options, Console& console) {
  Json report = {{"version", std::string(version())},
                 {"device", options.device},
                 {"threads", options.threads},
                 {"rewrite", options.rewrite},
                 {"cases", Json::array()}};
  for (const BenchResult& result : results) report["cases"].push_back(to_json(result));
  // In ASCII, which the console passes unchanged.
  console.print_lines(report.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace));
}

}  // namespace kaon::cli
