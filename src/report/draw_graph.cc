#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/fail.h"
#include "kaon/inspect.h"
#include "kaon/text.h"
#include "onnx/node_order.h"
#include "plan/survey.h"
#include "report/drawing.h"
#include "report/variants.h"
#include "rewrite/rewrite.h"

namespace kaon {
namespace {

namespace proto = onnx::proto;
using report::Drawing;
using Look = Drawing::Look;

std::string list_of(std::span<const std::string_view> names) {
  std::string list;
  for (const std::string_view name : names) list += text(list.empty() ? "'" : ", '", name, "'");
  return list;
}

proto::Names names_of(const std::vector<proto::ValueInfo>& values) {
  proto::Names names;
  for (const proto::ValueInfo& value : values) names.push_back(value.name);
  return names;
}

void print(const proto::Graph& graph, const std::string& indent, std::string& lines) {
  const auto add = [&](const auto&... parts) { lines += indent + printable(text(parts...)) + '\n'; };
  add("inputs ", list_of(names_of(graph.inputs)));
  for (const proto::Node* node : onnx::running_order(graph.nodes)) {
    add(list_of(node->outputs), " = ", node->op_type, '(', list_of(node->inputs), ')',
        node->name.empty() ? "" : "  # ", node->name);
    for (const proto::Attribute& attribute : node->attributes) {
      for (const proto::Graph& body : attribute.graphs) {
        add(attribute.name, " {");
        print(body, indent + "  ", lines);
        add('}');
      }
    }
  }
  add("return ", list_of(names_of(graph.outputs)));
}

// Initializers are left out, here and below.
void draw(const proto::Graph& graph, Drawing& drawing,
          std::unordered_map<std::string_view, Drawing::Box>& producers) {
  const auto connect = [&](std::string_view name, Drawing::Box to) {
    if (const auto from = producers.find(name); !name.empty() && from != producers.end())
      drawing.add_arrow(from->second, to);
  };
  std::unordered_set<std::string_view> constants;
  for (const proto::Tensor& tensor : graph.initializers) constants.insert(tensor.name);
  for (const proto::ValueInfo& input : graph.inputs) {
    if (!constants.contains(input.name))
      producers[input.name] = drawing.add_box({std::string(input.name)}, Look::Port);
  }
  for (const proto::Node* node : onnx::running_order(graph.nodes)) {
    const Drawing::Box box =
        drawing.add_box({std::string(node->op_type), onnx::identify(*node).name_or_output()}, Look::Work);
    for (const std::string_view input : node->inputs) connect(input, box);
    for (const proto::Attribute& attribute : node->attributes) {
      for (const proto::Graph& body : attribute.graphs) {
        drawing.open_frame(text(attribute.name, " of ", to_string(onnx::identify(*node))));
        draw(body, drawing, producers);
        drawing.close_frame();
      }
    }
    for (const std::string_view output : node->outputs) producers[output] = box;
  }
  for (const proto::ValueInfo& output : graph.outputs)
    connect(output.name, drawing.add_box({std::string(output.name)}, Look::Port));
}

std::vector<std::string> with_nodes(std::vector<std::string> lines, const graph::Origin& origin) {
  for (const ModelNode& node : origin.nodes()) lines.push_back(to_string({&node, 1}));
  return lines;
}

void draw(const graph::Graph& graph, Drawing& drawing) {
  std::unordered_map<graph::Value, Drawing::Box> boxes;
  const auto connect = [&](graph::Value from, Drawing::Box to) {
    if (!from->is_constant) drawing.add_arrow(boxes.at(from), to);
  };
  for (const graph::Value node : live_nodes(graph)) {
    if (node->is_constant) continue;
    const auto* input = node->as<graph::op::Input>();
    const std::string title = text('%', node->id, ' ', graph::to_string(node->op), ' ',
                                   input != nullptr ? graph.parameters[input->index].name : "");
    const Look look = input != nullptr ? Look::Port : node->is_view() ? Look::View : Look::Work;
    const Drawing::Box box = boxes[node] = drawing.add_box(
        with_nodes({title, text(node->type, graph.symbols.simplify(node->shape))}, node->origin), look);
    for (const graph::Value operand : node->inputs) connect(operand, box);
    graph::Op op = node->op;
    for (const graph::op::Body& body : graph::bodies_in(op)) {
      if (!body.graph) continue;
      drawing.open_frame("body of " + title);
      draw(*body.graph, drawing);
      drawing.close_frame();
    }
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i)
    connect(graph.outputs[i], drawing.add_box({text("output ", i)}, Look::Port));
}

void draw(const plan::Plan& plan, Drawing& drawing) {
  // A buffer is known by its number within an arena or a tile, and otherwise by its space.
  const auto home = [&](const plan::Operand& operand) {
    const plan::Space::Kind kind = plan.spaces[operand.space].kind;
    return kind == plan::Space::Kind::Arena || kind == plan::Space::Kind::Tile ? ~operand.buffer
                                                                               : operand.space;
  };
  std::unordered_map<int, std::vector<Drawing::Box>> writers;
  const auto connect = [&](int from, Drawing::Box to) {
    for (const Drawing::Box writer : writers[from]) drawing.add_arrow(writer, to);
  };
  for (const plan::Port& input : plan.inputs)
    writers[input.space] = {drawing.add_box({input.name}, Look::Port)};
  for (const plan::Stage& stage : plan.stages) {
    for (const plan::Group& group : stage.groups) {
      if (group.steps.size() > 1) drawing.open_frame("tile by tile");
      for (const plan::Step& step : group.steps) {
        const std::string title = text(step.number, ' ', operation_of(step));
        const Drawing::Box box = drawing.add_box(with_nodes({title}, step.origin), Look::Work);
        for (std::size_t i = 0; i + 1 < step.operands.size(); ++i) connect(home(step.operands[i]), box);
        writers[home(step.operands.back())].push_back(box);
        for (const int space : step.result_spaces) writers[space].push_back(box);
        for (const plan::Plan& body : step.bodies) {
          drawing.open_frame("body of " + title);
          draw(body, drawing);
          drawing.close_frame();
        }
      }
      if (group.steps.size() > 1) drawing.close_frame();
    }
  }
  for (std::size_t i = 0; i < plan.outputs.size(); ++i)
    connect(plan.outputs[i].space, drawing.add_box({text("output ", i)}, Look::Port));
}

template <class Subject>
std::string render(const Subject& subject, GraphFormat format) {
  if (format == GraphFormat::Text) return text(subject);
  Drawing drawing;
  draw(subject, drawing);
  return drawing.finish();
}

std::string render(const proto::Graph& graph, GraphFormat format) {
  if (format == GraphFormat::Text) {
    std::string lines;
    print(graph, "", lines);
    return lines;
  }
  Drawing drawing;
  std::unordered_map<std::string_view, Drawing::Box> producers;
  draw(graph, drawing, producers);
  return drawing.finish();
}

}  // namespace

std::vector<std::string_view> graph_stages() {
  std::vector<std::string_view> stages = rewrite::pass_names();
  stages.insert(stages.begin(), {"onnx", "imported"});
  stages.insert(stages.end(), {"rewritten", "plan"});
  return stages;
}

std::string draw_graph(const ModelSource& model, std::string_view stage, GraphFormat format,
                       const SessionOptions& options) {
  if (const std::vector<std::string_view> stages = graph_stages();
      std::ranges::find(stages, stage) == stages.end())
    invalid_argument("unknown stage '", stage, "'; the stages are ", list_of(stages));
  const report::OpenedModel opened(model, options);
  if (stage == "onnx") return render(opened.proto().graph, format);
  onnx::ImportedModel imported =
      std::move(report::likely_variants(opened, opened.import(), {}, 1).take().back().model);
  if (stage == "imported") return render(imported.graph, format);
  const graph::Graph graph = opened.rewrite(std::move(imported.graph), stage);
  if (stage != "plan") return render(graph, format);
  plan::Plan plan = opened.plan(graph);
  number_steps(plan);
  return render(plan, format);
}

}  // namespace kaon
