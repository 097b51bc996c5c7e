// All JSON is written here, since the library for it is slow to compile.
#include "report/json.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "kaon/inspect.h"

namespace kaon {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

template <class Items, class Describe>
Json list_of(const Items& items, const Describe& describe) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(describe(item));
  return list;
}

Json joined(std::initializer_list<Json> objects) {
  Json all = Json::object();
  for (const Json& object : objects) all.update(object);
  return all;
}

Json node_json(const ModelNode& node) {
  return {
      {"op_type", node.op_type}, {"name", node.name}, {"output", node.output}, {"position", node.position}};
}

Json step_json(const StepInfo& step) {
  return {{"number", step.number},
          {"group", step.group},
          {"operation", step.operation},
          {"nodes", list_of(step.nodes, node_json)}};
}

Json timing_json(const Timing& timing) {
  return {{"calls", timing.calls}, {"mean", timing.mean}, {"error", timing.error}};
}

Json work_json(const Work& work) { return {{"flops", work.flops}, {"bytes", work.bytes}}; }

Json profile_json(const Profile& profile) {
  const auto step = [](const StepProfile& s) -> Json {
    return joined({step_json(s), timing_json(s), work_json(s), Json::object({{"share", s.share}})});
  };
  const auto total = [](const OperatorProfile& o) -> Json {
    return joined(
        {Json{{"op_types", o.op_types}, {"steps", o.steps}, {"seconds", o.seconds}, {"share", o.share}},
         work_json(o)});
  };
  const auto buffer = [](const MemoryPlan::Buffer& b) -> Json {
    return {
        {"offset", b.offset}, {"bytes", b.bytes}, {"first_step", b.first_step}, {"last_step", b.last_step}};
  };
  return {{"device", profile.device},
          {"isa", profile.isa},
          {"call", timing_json(profile.call)},
          {"step_seconds", profile.step_seconds},
          {"steps", list_of(profile.steps, step)},
          {"operators", list_of(profile.operators, total)},
          {"memory",
           {{"arena_bytes", profile.memory.arena_bytes},
            {"tile_bytes", profile.memory.tile_bytes},
            {"buffers", list_of(profile.memory.buffers, buffer)}}}};
}

// An axis is a size, a name, or null.
Json tensor_json(const TensorInfo& tensor) {
  const auto axis = [](const Axis& a) {
    return a.size ? Json(*a.size) : a.name.empty() ? Json() : Json(a.name);
  };
  return {{"name", tensor.name}, {"type", name_of(tensor.type)}, {"shape", list_of(tensor.shape, axis)}};
}

// An ordered object takes quadratic time to fill.
template <class Value>
Json object_of(const std::map<std::string, Value>& entries) {
  Json::object_t object;
  for (const auto& [key, value] : entries) object.emplace_back(key, value);
  return object;
}

Json metadata_json(const Metadata& metadata) {
  return {{"producer_name", metadata.producer_name},
          {"producer_version", metadata.producer_version},
          {"domain", metadata.domain},
          {"description", metadata.description},
          {"graph_name", metadata.graph_name},
          {"graph_description", metadata.graph_description},
          {"version", metadata.version},
          {"custom", object_of(metadata.custom)}};
}

Json costs_json(const Inspection::Costs& costs) {
  const auto shape = [](const Shape& s) { return std::vector(s.begin(), s.end()); };
  return joined({Json{{"input_shapes", list_of(costs.input_shapes, shape)},
                      {"scratch_bytes", costs.scratch_bytes},
                      {"is_complete", costs.is_complete}},
                 work_json(costs)});
}

Json placement_json(const Placement& placed) {
  const auto kind = [](const Placement::Operations& o) -> Json {
    return {{"name", o.name}, {"count", o.count}, {"reason", o.reason}};
  };
  return {{"device", placed.device.id},
          {"device_name", placed.device.name},
          {"nodes", placed.nodes},
          {"splits", placed.splits},
          {"waits", placed.waits},
          {"on_matrix_units", placed.on_matrix_units},
          {"weight_bytes", placed.weight_bytes},
          {"on_gpu", list_of(placed.on_gpu, kind)},
          {"on_cpu", list_of(placed.on_cpu, kind)}};
}

}  // namespace

std::string to_json(const Profile& profile) { return dump(profile_json(profile), 2) + '\n'; }

std::string to_json(const Inspection& inspection) {
  const auto step = [](const Inspection::Step& s) {
    Json described = step_json(s);
    described["work"] = s.work ? work_json(*s.work) : Json();
    return described;
  };
  const Json json = {{"metadata", metadata_json(inspection.metadata)},
                     {"opsets", object_of(inspection.opsets)},
                     {"inputs", list_of(inspection.inputs, tensor_json)},
                     {"outputs", list_of(inspection.outputs, tensor_json)},
                     {"operators", object_of(inspection.operators)},
                     {"unsupported", inspection.unsupported},
                     {"structure_depends_on_inputs", inspection.structure_depends_on_inputs},
                     {"assumptions", inspection.assumptions},
                     {"weight_bytes", inspection.weight_bytes},
                     {"costs", inspection.costs ? costs_json(*inspection.costs) : Json()},
                     {"placement", inspection.placement ? placement_json(*inspection.placement) : Json()},
                     {"steps", list_of(inspection.steps, step)}};
  return dump(json, 2) + '\n';
}

// Events are written one by one, as there may be a million.
std::string to_trace_events(const Profile& profile) {
  std::unordered_map<std::size_t, Json> events;  // by step
  for (const StepProfile& step : profile.steps) {
    const std::string node = step.nodes.empty() ? "" : ' ' + step.nodes.front().name_or_output();
    events[step.number] = {{"name", step.operation + node},
                           {"cat", step.operation},
                           {"args", {{"step", step.number}, {"from", to_string(step.nodes)}}}};
  }
  Json call = {{"name", "call"}, {"cat", "call"}};
  std::string text = R"({"displayTimeUnit":"ns","traceEvents":[)";
  for (const Span& span : profile.timeline) {
    Json& event = span.step ? events[*span.step] : call;
    event["ph"] = "X";
    event["pid"] = 0;
    event["tid"] = span.thread;
    // In microseconds. Both ends are rounded alike, so that neighbours do not overlap.
    const double start = std::round(span.start * 1e9), end = std::round((span.start + span.duration) * 1e9);
    event["ts"] = start / 1e3;
    event["dur"] = (end - start) / 1e3;
    text.append(&span == profile.timeline.data() ? "\n" : ",\n").append(dump(event, -1));
  }
  return text + "\n]}\n";
}

std::string report::page_data(const Profile& profile, std::string_view title,
                              const std::optional<Roofs>& roofs) {
  Json data = profile_json(profile);
  data["title"] = title;
  if (roofs) {
    data["roofs"] = {{"flops", roofs->flops_per_second},
                     {"cache", roofs->cache_bytes_per_second},
                     {"memory", roofs->memory_bytes_per_second}};
  }
  std::string text;
  for (const char character : dump(data, -1))
    text += character == '<' ? "\\u003c" : std::string(1, character);
  return text;
}

}  // namespace kaon
