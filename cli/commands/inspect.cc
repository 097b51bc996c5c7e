#include "commands/inspect.h"

#include "data/call_inputs.h"
#include "data/test_case.h"
#include "kaon/context.h"
#include "kaon/inspect.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

// A name may hold '=', and a size does not.
template <class Parse>
auto parse_all(std::string_view option, std::span<const std::string> assignments, const Parse& parse) {
  std::map<std::string, decltype(parse(""))> values;
  for (const std::string& text : assignments) {
    concerning(fmt::format("{} {}", option, text), [&] {
      const std::size_t sign = text.rfind('=');
      if (sign == std::string::npos) fail(ErrorCode::InvalidArgument, "expected NAME=VALUE");
      values[text.substr(0, sign)] = parse(std::string_view(text).substr(sign + 1));
    });
  }
  return values;
}

// Returns a line on its traffic.
std::string run_once(const std::filesystem::path& model, const InspectOptions& options, Console& console,
                     Placement& placement) {
  const Session session(model, options.common.session);
  InputOptions random;
  random.values.sizes = options.sizes;
  random.values.shapes = options.shapes;
  const std::vector<Tensor> tensors = gather_inputs(session.inputs(), random, console);
  console.set_status("running on random inputs");
  Context context(session);
  context.run(as_inputs(session.inputs(), tensors));
  placement = session.placement();
  return fmt::format("  a run copies {} to the GPU and {} back, with {} of scratch memory",
                     format_bytes(context.traffic().to_device), format_bytes(context.traffic().from_device),
                     format_bytes(context.scratch_bytes()));
}

}  // namespace

ExitCode inspect(const InspectOptions& options, Console& console) {
  console.set_status("reading " + options.target.string());
  const std::filesystem::path model = model_of(options.target);
  const SessionOptions session = session_options(options.common, console);
  if (!options.graph.empty() || !options.dot.empty()) {
    const GraphFormat format = options.dot.empty() ? GraphFormat::Text : GraphFormat::Graphviz;
    console.print_lines(draw_graph(model, options.graph + options.dot, format, session));
    return ExitCode::Success;
  }
  const InputSizes sizes{parse_all("--size", options.sizes, parse_size),
                         parse_all("--shape", options.shapes, parse_shape)};
  Inspection inspection = kaon::inspect(model, sizes, session);
  const bool runs = options.runs && inspection.placement && inspection.placement->device.id != "cpu";
  const auto run = [&] { return run_once(model, options, console, *inspection.placement); };
  // Random inputs may fail, so the run comes last unless only it can give the placement.
  const std::string traffic = runs && inspection.structure_depends_on_inputs ? run() : "";
  console.print_lines(options.json ? to_json(inspection)
                                   : to_table(inspection, options.all ? SIZE_MAX : kShownRows));
  if (runs && !options.json) console.print(traffic.empty() ? run() : traffic);
  return inspection.unsupported.empty() ? ExitCode::Success : ExitCode::Unsupported;
}

}  // namespace kaon::cli
