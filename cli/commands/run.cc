#include "commands/run.h"

#include "data/output_files.h"
#include "data/summary.h"
#include "data/test_case.h"
#include "kaon/context.h"
#include "support/measure.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

void print_tensors(const Session& session, std::span<const Input> inputs, std::span<const TensorView> outputs,
                   Console& console) {
  std::vector<Row> rows{{"", "name", "type", "shape", "range", "first values"}};
  const auto add = [&](const char* role, std::string_view name, const TensorView& tensor) {
    Row& row = rows.emplace_back(summarise(tensor));
    row.insert(row.begin(), {role, std::string(name)});
  };
  for (const Input& input : inputs) add("input", input.name, input.tensor);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const TensorInfo& output = session.outputs()[i];
    add("output", output.name, outputs[i]);
    if (output.map_keys) add("keys", output.name, *output.map_keys);
  }
  for (const std::string& line : align_columns(rows)) console.print(line);
}

void print_files(const Session& session, std::span<const OutputFile> files, Console& console) {
  for (const OutputFile& file : files) {
    std::string members;
    for (const OutputFile::Member& member : file.members) {
      const std::string& name = session.outputs()[member.output].name;
      members += fmt::format("{}'{}'", members.empty() ? "" : ", ", name);
      if (member.name != name) members += fmt::format(" as '{}'", member.name);
    }
    console.print(fmt::format("wrote {}: {}", file.path.string(), members));
  }
}

}  // namespace

ExitCode run(const RunOptions& options, Console& console) {
  console.set_status("loading " + options.model.string());
  const auto [session, load_seconds] = load_model(options.model, options.common, console);
  const std::vector<OutputFile> files = plan_output_files(
      session.outputs(), options.outputs, options.folder_format == "pb" ? FileFormat::Pb : FileFormat::Npy);
  const std::vector<Tensor> tensors = gather_inputs(session.inputs(), options.inputs, console);
  const std::vector<Input> inputs = as_inputs(session.inputs(), tensors);

  console.set_status("running " + options.model.string());
  Context context(session);
  const Stopwatch stopwatch;
  const std::span<const TensorView> outputs = context.run(inputs);
  const double run_seconds = stopwatch.seconds();

  console.set_status("writing the outputs");
  write_output_files(files, outputs);
  print_tensors(session, inputs, outputs, console);
  print_files(session, files, console);
  std::string costs =
      fmt::format("load {}, run {} ({}), scratch memory {}", format_seconds(load_seconds),
                  format_seconds(run_seconds), processor_of(session), format_bytes(context.scratch_bytes()));
  if (const std::optional<std::size_t> peak = peak_memory()) costs += ", peak memory " + format_bytes(*peak);
  console.print(costs);
  return ExitCode::Success;
}

}  // namespace kaon::cli
