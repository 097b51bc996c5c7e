#include "commands/check.h"

#include <algorithm>

#include "data/row_order.h"
#include "data/test_case.h"
#include "formats/elements.h"
#include "kaon/agreement.h"
#include "kaon/context.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

namespace fs = std::filesystem;

// The worst that one output did over the data sets of a case.
struct OutputResult {
  TensorInfo info;
  Difference worst;
  std::string first_mismatch;  // the data set
};

struct CaseResult {
  std::size_t data_sets = 0;
  double tolerance = 0;
  std::vector<OutputResult> outputs;

  bool agrees() const {
    return std::ranges::all_of(outputs,
                               [](const OutputResult& output) { return output.first_mismatch.empty(); });
  }
};

void check_data_set(const fs::path& data_set, const Session& session, Context& context, bool any_order,
                    CaseResult& result) {
  const std::vector<Tensor> inputs = read_data_set(data_set, "input", session.inputs());
  const std::vector<Tensor> expected = read_data_set(data_set, "output", session.outputs());
  const std::span<const TensorView> actual = context.run(as_inputs(session.inputs(), inputs));
  const std::vector<Tensor> matched = any_order ? with_rows_matched(actual, expected) : std::vector<Tensor>();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Difference difference = compare(any_order ? matched[i] : actual[i], expected[i]);
    OutputResult& output = result.outputs[i];
    output.worst.error = std::max(output.worst.error, difference.error);
    output.worst.largest = std::max(output.worst.largest, difference.largest);
    if (output.first_mismatch.empty() && !difference.within(result.tolerance)) {
      output.first_mismatch = data_set.filename().string();
      output.worst.fault = difference.fault;
    }
  }
}

CaseResult check_case(const fs::path& folder, std::string_view label, const CheckOptions& options,
                      Console& console) {
  console.set_status(fmt::format("{}: loading", label));
  const TestCase test = open_case(folder);
  const Session session = load_model(test.model, options.common, console).session;
  CaseResult result{.data_sets = test.data_sets.size(),
                    .tolerance = options.tolerance.value_or(default_tolerance(session.lowest_precision())),
                    .outputs = {}};
  for (const TensorInfo& output : session.outputs()) result.outputs.push_back({output, {}, {}});

  Context context(session);
  for (std::size_t i = 0; i < test.data_sets.size(); ++i) {
    console.set_status(fmt::format("{}: data set {} of {}", label, i + 1, test.data_sets.size()));
    const fs::path& data_set = test.data_sets[i];
    concerning(data_set.filename().string(),
               [&] { check_data_set(data_set, session, context, options.any_order, result); });
  }
  return result;
}

std::string verdict_on(const OutputResult& output) {
  const Difference& worst = output.worst;
  if (!worst.fault.empty()) return fmt::format("{}: {}", output.first_mismatch, worst.fault);
  if (output.info.type == DataType::String || is_integer(output.info.type)) return "equal";
  std::string errors = fmt::format("error {:.2e}, largest difference {:.2e}", worst.error, worst.largest);
  if (output.first_mismatch.empty()) return errors;
  return fmt::format("{}; first over the tolerance in {}", errors, output.first_mismatch);
}

void print_result(const fs::path& folder, const CaseResult& result, Console& console) {
  console.print(fmt::format("{:<5}  {} ({}, tolerance {:g})", result.agrees() ? "ok" : "FAIL",
                            folder.string(), counted(result.data_sets, "data set"), result.tolerance));
  std::vector<Row> rows;
  rows.reserve(result.outputs.size());
  for (const OutputResult& output : result.outputs) {
    rows.push_back({output.first_mismatch.empty() ? "     " : "    !", output.info.name, verdict_on(output)});
  }
  for (const std::string& line : align_columns(rows)) console.print(line);
}

}  // namespace

ExitCode check(const CheckOptions& options, Console& console) {
  const std::vector<fs::path> cases = find_cases(options.cases);
  std::vector<ExitCode> errors;
  std::size_t mismatches = 0;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const std::string label = fmt::format("case {} of {}, {}", i + 1, cases.size(), cases[i].string());
    CaseResult result;
    try {
      result = check_case(cases[i], label, options, console);
    } catch (const std::exception& error) {
      const Failure failure = describe(error);
      console.print("ERROR  " + cases[i].string());
      console.note(fmt::format("error: {}", about(cases[i].string(), failure.message)));
      errors.push_back(failure.code);
      continue;
    }
    print_result(cases[i], result, console);
    if (!result.agrees()) ++mismatches;
  }
  console.print(fmt::format("{}: {} passed, {} failed, {} could not run", counted(cases.size(), "case"),
                            cases.size() - mismatches - errors.size(), mismatches, errors.size()));
  if (!errors.empty()) return errors.front();
  return mismatches == 0 ? ExitCode::Success : ExitCode::Mismatch;
}

}  // namespace kaon::cli
