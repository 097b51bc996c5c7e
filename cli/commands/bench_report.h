#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "kaon/session.h"
#include "support/console.h"

namespace kaon::cli {

struct BenchResult {
  std::string name;
  std::string error;  // if there is one, nothing was measured
  std::string isa;
  std::size_t data_sets = 0;
  std::size_t passes = 0;
  // Seconds per call, over the passes.
  double median = 0;
  double fastest = 0;
  double slowest = 0;
  double load_seconds = 0;
  std::size_t scratch_bytes = 0;
};

// The table is printed a row at a time, as cases finish.
void print_bench_heading(Console& console);
void print_bench_row(const BenchResult& result, Console& console);

void print_bench_json(std::span<const BenchResult> results, const SessionOptions& options, Console& console);

}  // namespace kaon::cli
