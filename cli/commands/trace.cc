#include "commands/trace.h"

#include <map>

#include "data/summary.h"
#include "data/test_case.h"
#include "kaon/trace.h"

namespace kaon::cli {
namespace {

std::string place_of(const ModelNode& node, std::string_view output, std::size_t iteration) {
  return fmt::format("{}, output '{}'{}", to_string(node), output,
                     iteration == 0 ? "" : fmt::format(", after {}", counted(iteration, "iteration")));
}

// A row for each value; of one in a loop, for its first iteration and for any that brings news.
class Listing {
 public:
  void add(const TracedValue& value) {
    const std::size_t iteration = visits_[{value.node.position, std::string(value.name)}]++;
    const bool is_news = note(value.tensor, [&] { return place_of(value.node, value.name, iteration); });
    if (iteration == 0 || is_news) add_row(is_news, value.node.op_type, value.name, value.tensor);
  }

  void add(const Input& input) {
    const bool is_news = note(input.tensor, [&] { return fmt::format("input '{}'", input.name); });
    add_row(is_news, "input", input.name, input.tensor);
  }

  void print(Console& console) const {
    for (const std::string& line : align_columns(rows_)) console.print(line);
    console.print("");
    console.print(first_infinity_.empty() ? "no infinity" : "first infinity: " + first_infinity_);
    console.print(first_nan_.empty() ? "no NaN" : "first NaN: " + first_nan_);
  }

 private:
  // Whether the tensor holds the first NaN or the first infinity.
  template <class Place>
  bool note(const TensorView& tensor, const Place& place) {
    const NonFinite found = count_non_finite(tensor);
    const auto is_first = [&](std::size_t count, std::string& first) {
      if (count == 0 || !first.empty()) return false;
      first = fmt::format("{} ({} of {})", place(), count, counted(tensor.size(), "element"));
      return true;
    };
    const bool has_first_nan = is_first(found.nans, first_nan_);
    return is_first(found.infinities, first_infinity_) || has_first_nan;
  }

  void add_row(bool is_news, const std::string& source, std::string_view name, const TensorView& tensor) {
    Row& row = rows_.emplace_back(summarise(tensor));
    row.insert(row.begin(), {is_news ? "!" : "", source, std::string(name)});
  }

  std::vector<Row> rows_{{"", "operator", "output", "type", "shape", "range", "first values"}};
  std::map<std::pair<std::int64_t, std::string>, std::size_t> visits_;
  std::string first_nan_;
  std::string first_infinity_;
};

ExitCode list_values(const std::filesystem::path& model, std::span<const Input> inputs,
                     SessionOptions options, Console& console) {
  Listing listing;
  for (const Input& input : inputs) listing.add(input);
  options.tracer = [&listing](const TracedValue& value) { listing.add(value); };
  const Session session(model, options);
  try {
    session.run(inputs);
  } catch (const Error&) {
    listing.print(console);  // what led to the error
    throw;
  }
  listing.print(console);
  return ExitCode::Success;
}

std::string describe(const Difference& difference, double tolerance) {
  if (!difference.fault.empty()) return difference.fault;
  return fmt::format("error {:.2e} against a tolerance of {:g}, largest difference {:.2e}", difference.error,
                     tolerance, difference.largest);
}

ExitCode report(const NodeComparison& comparison, Console& console) {
  console.print(fmt::format("{} within {:g}, with errors up to {:.2e}", counted(comparison.values, "value"),
                            comparison.tolerance, comparison.largest_error));
  if (!comparison.parting) return ExitCode::Success;
  const auto& [node, name, iteration, difference] = *comparison.parting;
  console.print("the runs part at " + place_of(node, name, iteration));
  console.print("  " + describe(difference, comparison.tolerance));
  return ExitCode::Mismatch;
}

ExitCode report(const RewriteComparison& comparison, Console& console) {
  if (!comparison.change) {
    console.print(fmt::format("the outputs agree within {:g}, with and without {}", comparison.tolerance,
                              counted(comparison.rewrites, "rewrite")));
    return ExitCode::Success;
  }
  const auto& [number, pass, nodes, output, difference] = *comparison.change;
  console.print(number == 0 ? "the outputs change before any rewrite, by folding constants, fusing or tiling"
                            : fmt::format("rewrite {} of {} changes the outputs: {} at {}", number,
                                          comparison.rewrites, pass, to_string(nodes)));
  console.print(fmt::format("  {}{}", output.empty() ? "" : fmt::format("output '{}': ", output),
                            describe(difference, comparison.tolerance)));
  return ExitCode::Mismatch;
}

SessionOptions reference_for(SessionOptions options, std::span<const std::string> changes) {
  const std::map<std::string_view, std::string*> settings{
      {"device", &options.device}, {"precision", &options.precision}, {"isa", &options.isa}};
  for (const std::string_view change : changes) {
    const std::size_t sign = change.find('=');
    const auto setting = settings.find(change.substr(0, sign));
    if (sign == std::string_view::npos || setting == settings.end()) {
      fail(ErrorCode::InvalidArgument,
           "--against {}: expected device=NAME, precision=NAME or isa=NAME, or no-rewrite alone", change);
    }
    *setting->second = change.substr(sign + 1);
  }
  return options;
}

}  // namespace

ExitCode trace(const TraceOptions& options, Console& console) {
  console.set_status("loading " + options.target.string());
  const std::filesystem::path model = model_of(options.target);
  const std::vector<TensorInfo> declared = load_model(model, options.common, console).session.inputs();
  const auto calls = gather_calls(options.target, declared, options.inputs, 1, console);
  const std::vector<Input> inputs = as_inputs(declared, calls.front());

  console.set_status("tracing");
  // The model's warnings have been shown, so these sessions have no logger.
  const SessionOptions& session = options.common.session;
  if (options.against.empty()) return list_values(model, inputs, session, console);
  if (options.against.size() == 1 && options.against[0] == "no-rewrite")
    return report(compare_rewrites(model, inputs, session, options.tolerance), console);
  SessionOptions reference = reference_for(session, options.against);
  // Except to say what only the reference lacks, such as bf16.
  reference.logger = session_options(options.common, console).logger;
  reference.log_level = LogLevel::Warning;
  return report(compare_nodes(model, inputs, session, reference, options.tolerance), console);
}

}  // namespace kaon::cli
