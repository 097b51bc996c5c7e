#include "commands/devices.h"

#include "kaon/device.h"
#include "support/text.h"

namespace kaon::cli {

ExitCode devices(const DevicesOptions& /*options*/, Console& console) {
  const DeviceList list = list_devices();
  std::vector<Row> rows{{"device", "name", "kind", "memory", "matrix units"},
                        {"cpu", "CPU", "hardware", "", ""}};
  for (const DeviceInfo& gpu : list.gpus) {
    rows.push_back({gpu.id, gpu.name, gpu.is_hardware ? "hardware" : "software",
                    format_bytes(gpu.memory_bytes), gpu.has_matrix_units ? "yes" : "no"});
  }
  for (const std::string& line : align_columns(rows)) console.print(line);
  for (const std::string& note : list.notes) console.note(note);
  return ExitCode::Success;
}

}  // namespace kaon::cli
