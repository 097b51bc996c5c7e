#include "commands/bench.h"

#include <algorithm>

#include "commands/bench_report.h"
#include "commands/resident_calls.h"
#include "data/test_case.h"
#include "kaon/context.h"

namespace kaon::cli {
namespace {

namespace fs = std::filesystem;

void measure(const fs::path& folder, std::string_view label, const BenchOptions& options, Console& console,
             BenchResult& result) {
  console.set_status(fmt::format("{}: loading", label));
  const TestCase test = open_case(folder);
  const LoadedModel model = load_model(test.model, options.common, console);
  const Session& session = model.session;

  // One call on each data set grows the context and its outputs to their largest sizes.
  console.set_status(fmt::format("{}: warming up", label));
  Context context(session);
  std::vector<std::vector<Tensor>> tensors;
  std::vector<std::vector<Input>> calls;
  for (const fs::path& data_set : test.data_sets) {
    concerning(data_set.filename().string(), [&] {
      tensors.push_back(read_data_set(data_set, "input", session.inputs()));
      calls.push_back(as_inputs(session.inputs(), tensors.back()));
      context.run(calls.back());
    });
  }

  std::optional<ResidentCalls> resident;
  if (options.resident) resident.emplace(session, calls);
  const auto run_calls = [&] {
    if (resident) return resident->run();
    for (const std::vector<Input>& inputs : calls) context.run(inputs);
  };

  console.set_status(fmt::format("{}: timing", label));
  std::vector<double> times = time_passes(run_calls, calls.size(), options.duration);
  std::ranges::sort(times);
  result.isa = processor_of(session);
  result.data_sets = calls.size();
  result.passes = times.size();
  result.median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  result.fastest = times.front();
  result.slowest = times.back();
  result.load_seconds = model.load_seconds;
  result.scratch_bytes = resident ? resident->scratch_bytes() : context.scratch_bytes();
}

}  // namespace

ExitCode bench(const BenchOptions& options, Console& console) {
  const std::vector<fs::path> cases = find_cases(options.cases);
  std::vector<BenchResult> results(cases.size());
  ExitCode code = ExitCode::Success;
  if (!options.json) print_bench_heading(console);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    BenchResult& result = results[i];
    result.name = cases[i].string();
    try {
      measure(cases[i], fmt::format("case {} of {}, {}", i + 1, cases.size(), result.name), options, console,
              result);
    } catch (const std::exception& error) {
      const Failure failure = describe(error);
      result.error = failure.message;
      console.note("error: " + about(result.name, failure.message));
      if (code == ExitCode::Success) code = failure.code;
    }
    if (!options.json) print_bench_row(result, console);
  }
  if (options.json) print_bench_json(results, options.common.session, console);
  return code;
}

}  // namespace kaon::cli
