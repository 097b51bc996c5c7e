#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "kaon/profile.h"
#include "kaon/text.h"

namespace kaon {
namespace {

std::string percent(double fraction) {
  const std::int64_t tenths = std::llround(1000 * fraction);
  return std::to_string(tenths / 10) + '.' + std::to_string(tenths % 10) + '%';
}

std::string giga_rate(double amount, double seconds) {
  if (amount <= 0 || seconds <= 0) return "-";
  const double rate = amount / seconds / 1e9;
  return rate < 0.01 ? "<0.01" : format_figure(rate);
}

std::string error_of(const Timing& timing) { return timing.calls > 1 ? format_seconds(timing.error) : "-"; }

Row row_of(const StepProfile& step) {
  return {percent(step.share),
          format_seconds(step.mean),
          error_of(step),
          std::to_string(step.calls),
          giga_rate(step.flops, step.mean),
          giga_rate(step.bytes, step.mean),
          std::to_string(step.number),
          step.operation,
          to_string(step.nodes)};
}

Row row_of(const OperatorProfile& total) {
  return {percent(total.share),
          format_seconds(total.seconds),
          std::to_string(total.steps),
          giga_rate(total.flops, total.seconds),
          giga_rate(total.bytes, total.seconds),
          total.op_types};
}

template <class Entry>
std::string table_of(Row heading, std::size_t figures, const std::vector<Entry>& entries, std::size_t most) {
  std::vector<Row> rows{std::move(heading)};
  double hidden_share = 0;
  for (const Entry& entry : entries) {
    if (rows.size() <= most) {
      rows.push_back(row_of(entry));
    } else {
      hidden_share += entry.share;
    }
  }
  std::string table = "\n";
  for (const std::string& line : align_columns(rows, figures)) table += line + '\n';
  if (entries.size() > most)
    table += text("and ", entries.size() - most, " more, with ", percent(hidden_share), '\n');
  return table;
}

}  // namespace

std::string to_table(const Profile& profile, std::size_t rows) {
  const Timing& call = profile.call;
  if (call.calls == 0) return "no calls\n";
  return text(counted(call.calls, "call"), " of ", format_seconds(call.mean),
              call.calls > 1 ? " +- " + error_of(call) : "", "; ", counted(profile.steps.size(), "step"),
              " with ", format_seconds(profile.step_seconds), " in all\n") +
         table_of({"share", "mean", "+-", "calls", "GFLOP/s", "GB/s", "step", "operation", "from"}, 7,
                  profile.steps, rows) +
         table_of({"share", "per call", "steps", "GFLOP/s", "GB/s", "operators"}, 5, profile.operators, rows);
}

}  // namespace kaon
