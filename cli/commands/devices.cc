#include "commands/devices.h"

#include "data/test_case.h"
#include "kaon/context.h"
#include "support/text.h"

namespace kaon::cli {
namespace {

void print_table(std::span<const Row> rows, Console& console) {
  for (const std::string& line : align_columns(rows)) console.print(line);
}

void print_operations(const Placement& placement, Console& console) {
  std::vector<Row> rows;
  for (const auto* list : {&placement.on_gpu, &placement.on_cpu}) {
    for (const auto& [name, count, reason] : *list) {
      rows.push_back(
          {list == &placement.on_gpu ? "on the GPU" : "on the CPU", name, std::to_string(count), reason});
    }
  }
  print_table(rows, console);
}

void print_traffic(const Session& session, const RandomOptions& values, Console& console) {
  InputSlots slots(session.inputs().size());
  fill_random_inputs(session.inputs(), values, slots, console);
  std::vector<Tensor> tensors;
  for (std::optional<Tensor>& slot : slots) tensors.push_back(std::move(*slot));
  console.set_status("running on random inputs");
  Context context(session);
  context.run(as_inputs(session.inputs(), tensors));
  console.print(fmt::format("a run copies {} to the GPU and {} back, with {} of scratch memory",
                            format_bytes(context.traffic().to_device),
                            format_bytes(context.traffic().from_device),
                            format_bytes(context.scratch_bytes())));
}

}  // namespace

ExitCode devices(const DevicesOptions& /*options*/, Console& console) {
  const DeviceList list = list_devices();
  std::vector<Row> rows{{"device", "name", "kind", "memory", "matrix units"},
                        {"cpu", "CPU", "hardware", "", ""}};
  for (const DeviceInfo& gpu : list.gpus) {
    rows.push_back({gpu.id, gpu.name, gpu.is_hardware ? "hardware" : "software",
                    format_bytes(gpu.memory_bytes), gpu.has_matrix_units ? "yes" : "no"});
  }
  print_table(rows, console);
  for (const std::string& note : list.notes) console.note(note);
  return ExitCode::Success;
}

ExitCode report_placement(const PlacementOptions& options, Console& console) {
  console.set_status("loading " + options.model.string());
  const Session session = load_model(options.model, options.common, console).session;
  const Placement& placement = session.placement();
  console.print(fmt::format("device {} ({})", placement.device.id, placement.device.name));
  if (placement.device.id == "cpu") return ExitCode::Success;
  console.print(fmt::format("{} in {}, {} for data, {} on the matrix units, {} of weights",
                            counted(placement.nodes, "node"), counted(placement.splits, "split"),
                            counted(placement.waits, "wait"), placement.on_matrix_units,
                            format_bytes(placement.weight_bytes)));
  print_operations(placement, console);
  if (options.runs) print_traffic(session, options.values, console);
  return ExitCode::Success;
}

}  // namespace kaon::cli
