#include "diagnostics.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "arguments.h"
#include "interruptions.h"
#include "kaon/inspect.h"
#include "kaon/profile_export.h"
#include "kaon/trace.h"
#include "options.h"

namespace kaon::python {
namespace {

nb::tuple describe(const ModelNode& node) {
  return nb::make_tuple(text(node.op_type), text(node.name), text(node.output), node.position);
}

nb::tuple describe(const Difference& difference) {
  return nb::make_tuple(text(difference.fault), difference.error, difference.largest);
}

nb::object array_of(const TensorView& tensor) {
  ArrayAllocator allocator(1, std::pmr::get_default_resource());
  void* data = allocator.allocate(0, tensor.type(), tensor.shape());
  if (tensor.size() > 0) std::memcpy(data, tensor.data(), tensor.byte_size());
  return nb::borrow(allocator.array(0, ArrayType({"", tensor.type(), {}})));
}

// Calls `function` on the inputs that `feed` gives to `session`, without the GIL.
template <class Function>
auto with_inputs(const Session& session, nb::handle feed, const Function& function) {
  const std::vector<TensorInfo> declared = all_inputs(session);
  const std::vector<ArrayType> types(declared.begin(), declared.end());
  const Feed converted(feed, declared, types, std::pmr::get_default_resource());
  return unlocked([&] { return function(converted.inputs()); });
}

void trace(nb::handle model, nb::handle feed, SessionOptions options, nb::handle visit) {
  options.tracer = [visit](const TracedValue& value) {
    const nb::gil_scoped_acquire locked;
    visit(describe(value.node), text(value.name), array_of(value.tensor));
  };
  const Session session = load(model, options);
  with_inputs(session, feed, [&](std::span<const Input> inputs) { session.run(inputs); });
}

nb::tuple find_parting(nb::handle model, nb::handle feed, const SessionOptions& options,
                       const SessionOptions& reference, std::optional<double> tolerance) {
  const ModelSource source = source_of(model);
  const NodeComparison found = with_inputs(load(model, options), feed, [&](std::span<const Input> inputs) {
    return compare_nodes(source, inputs, options, reference, tolerance);
  });
  if (!found.parting) return {};
  const auto& [node, name, iteration, difference] = *found.parting;
  return nb::make_tuple(describe(node), text(name), iteration, describe(difference));
}

nb::tuple find_change(nb::handle model, nb::handle feed, const SessionOptions& options,
                      std::optional<double> tolerance) {
  const ModelSource source = source_of(model);
  const RewriteComparison found = with_inputs(load(model, options), feed, [&](std::span<const Input> inputs) {
    return compare_rewrites(source, inputs, options, tolerance);
  });
  if (!found.change) return {};
  const auto& [number, pass, nodes, output, difference] = *found.change;
  nb::list described;
  for (const ModelNode& node : nodes) described.append(describe(node));
  return nb::make_tuple(number, pass, described, text(output), describe(difference));
}

nb::tuple inspect_model(nb::handle model, std::map<std::string, std::int64_t> axes,
                        const std::map<std::string, std::vector<std::int64_t>>& shapes,
                        const SessionOptions& options) {
  const ModelSource source = source_of(model);
  InputSizes sizes{std::move(axes)};
  for (const auto& [name, shape] : shapes) sizes.shapes[name] = Shape(shape);
  const Inspection inspection = unlocked([&] { return inspect(source, sizes, options); });
  return nb::make_tuple(to_json(inspection), to_table(inspection));
}

nb::str draw(nb::handle model, std::string_view stage, bool graphviz, const SessionOptions& options) {
  const ModelSource source = source_of(model);
  const GraphFormat format = graphviz ? GraphFormat::Graphviz : GraphFormat::Text;
  return text(unlocked([&] { return draw_graph(source, stage, format, options); }));
}

nb::list timeline(const Profile& profile) {
  nb::list spans;
  for (const Span& span : profile.timeline)
    spans.append(nb::make_tuple(span.step, span.thread, span.start, span.duration));
  return spans;
}

std::string page(const Profile& profile, std::string_view title) {
  return unlocked([&] {
    return to_html(profile, title,
                   profile.device == "cpu" ? std::optional(measure_roofs(profile.isa)) : std::nullopt);
  });
}

}  // namespace

void define_diagnostics(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Profile>(module, "Profile")
      .def("to_table", [](const Profile& profile) { return to_table(profile); })
      .def("to_json", [](const Profile& profile) { return to_json(profile); })
      .def("to_trace_events", to_trace_events)
      .def("write_trace_events", write_trace_events)
      .def("to_html", page)
      .def("timeline", timeline);
  module.attr("PROFILING_SPANS") = kProfilingSpans;
  module.def("inspect", inspect_model);
  module.def("draw_graph", draw);
  module.def("graph_stages", graph_stages);
  module.def("trace", trace);
  module.def("compare_nodes", find_parting, "model"_a, "feed"_a, "options"_a, "reference"_a,
             "tolerance"_a.none());
  module.def("compare_rewrites", find_change, "model"_a, "feed"_a, "options"_a, "tolerance"_a.none());
}

}  // namespace kaon::python
