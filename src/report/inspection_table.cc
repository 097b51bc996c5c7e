#include <algorithm>
#include <functional>

#include "base/fail.h"
#include "kaon/inspect.h"
#include "kaon/text.h"

namespace kaon {
namespace {

std::string section(std::string_view title, std::span<const Row> rows, std::size_t figures = 0) {
  if (rows.empty()) return "";
  std::string lines = text('\n', title, '\n');
  for (const std::string& line : align_columns(rows, figures)) lines += "  " + line + '\n';
  return lines;
}

std::string list(std::string_view title, const std::vector<std::string>& lines) {
  std::vector<Row> rows;
  rows.reserve(lines.size());
  for (const std::string& line : lines) rows.push_back({line});
  return section(title, rows);
}

std::vector<Row> about(const Inspection& inspection) {
  const Metadata& metadata = inspection.metadata;
  std::string opsets;
  for (const auto& [domain, version] : inspection.opsets)
    opsets += text(opsets.empty() ? "" : ", ", domain, ' ', version);
  std::vector<Row> rows{{"graph", metadata.graph_name},
                        {"producer", metadata.producer_name + ' ' + metadata.producer_version},
                        {"opsets", opsets},
                        {"domain", metadata.domain},
                        {"version", metadata.version == 0 ? "" : text(metadata.version)},
                        {"description", metadata.description},
                        {"graph description", metadata.graph_description}};
  std::erase_if(rows, [](const Row& row) { return row[1].find_first_not_of(' ') == std::string::npos; });
  for (const auto& [key, value] : metadata.custom) rows.push_back({key, value});
  // Some hold a whole configuration file.
  constexpr std::size_t kLongest = 100;
  for (Row& row : rows) row[1] = shortened(row[1], kLongest);
  return rows;
}

std::vector<Row> tensors(const std::vector<TensorInfo>& infos) {
  std::vector<Row> rows;
  for (const TensorInfo& info : infos) {
    std::string shape;
    for (const Axis& axis : info.shape)
      shape += text(shape.empty() ? "" : ", ", axis.size           ? text(*axis.size)
                                               : axis.name.empty() ? "?"
                                                                   : axis.name);
    rows.push_back({info.name, text(info.type), '[' + shape + ']'});
  }
  return rows;
}

std::string operators(const Inspection& inspection) {
  std::vector<std::pair<std::string, std::size_t>> counts(inspection.operators.begin(),
                                                          inspection.operators.end());
  std::ranges::stable_sort(counts, std::greater(), [](const auto& count) { return count.second; });
  std::vector<Row> rows;
  std::size_t nodes = 0;
  for (const auto& [type, count] : counts) {
    rows.push_back({text(count), type});
    nodes += count;
  }
  return section(counted(nodes, "node"), rows, 1);
}

std::string fusions(const Inspection& inspection, std::size_t most) {
  std::vector<Row> rows;
  std::size_t groups = 0, fused = 0;
  for (const Inspection::Step& step : inspection.steps) {
    groups += step.number == step.group ? 1 : 0;
    if (step.nodes.size() > 1 && fused++ < most)
      rows.push_back({text(step.number), step.operation, to_string(step.nodes)});
  }
  const std::string title = text(counted(inspection.steps.size(), "step"), " in ", counted(groups, "group"),
                                 ", ", fused, " of them fused from several nodes");
  if (rows.empty()) return '\n' + title + '\n';
  return section(title, rows, 1) + (fused > most ? text("  and ", fused - most, " more\n") : "");
}

std::vector<Row> costs(const Inspection& inspection) {
  std::vector<Row> rows{{"weights", format_bytes(inspection.weight_bytes)}};
  if (!inspection.costs) {
    rows.push_back({"a call", "depends on the sizes of the inputs"});
    return rows;
  }
  const Inspection::Costs& call = *inspection.costs;
  const std::string bound = call.is_complete ? "" : "at least ";
  for (std::size_t i = 0; i < call.input_shapes.size(); ++i)
    rows.push_back(
        {i == 0 ? "a call on" : "", inspection.inputs[i].name + ' ' + to_string(call.input_shapes[i])});
  rows.push_back({"scratch", bound + format_bytes(call.scratch_bytes)});
  rows.push_back({"operations", bound + format_flops(call.flops)});
  rows.push_back(
      {"read and written", bound + format_bytes(static_cast<std::size_t>(std::min(call.bytes, 1e19)))});
  return rows;
}

std::string placement(const Placement& placed) {
  std::vector<Row> rows;
  rows.reserve(placed.on_gpu.size() + placed.on_cpu.size());
  for (const Placement::Operations& kind : placed.on_gpu)
    rows.push_back({"on the GPU", kind.name, text(kind.count)});
  for (const Placement::Operations& kind : placed.on_cpu)
    rows.push_back({"on the CPU", kind.name, text(kind.count), kind.reason});
  const std::vector<Row> totals{
      {"name", placed.device.name},
      {"operations", text(placed.nodes, " in ", counted(placed.splits, "split"), ", ", placed.on_matrix_units,
                          " of them on matrix units")},
      {"waits", text(placed.waits)},
      {"weights", format_bytes(placed.weight_bytes)}};
  return section("device " + placed.device.id, std::span(totals).first(rows.empty() ? 1 : totals.size())) +
         section("placement", rows);
}

}  // namespace

std::string to_table(const Inspection& inspection, std::size_t rows) {
  std::string table = section("model", about(inspection)) + section("inputs", tensors(inspection.inputs)) +
                      section("outputs", tensors(inspection.outputs)) + operators(inspection);
  table += list("unsupported", inspection.unsupported) +
           list("the model's structure depends on its inputs; this plan is for", inspection.assumptions);
  if (inspection.structure_depends_on_inputs && inspection.assumptions.empty()) {
    table +=
        "\nThe model's structure depends on its inputs, and made-up ones of these sizes do not fit it.\n";
  } else if (inspection.unsupported.empty() || !inspection.steps.empty()) {
    table += fusions(inspection, rows) + section("costs", costs(inspection));
  }
  if (inspection.placement) table += placement(*inspection.placement);
  return table.erase(0, 1);
}

}  // namespace kaon
