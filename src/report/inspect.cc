#include "kaon/inspect.h"

#include <algorithm>
#include <unordered_set>

#include "base/fail.h"
#include "base/forest.h"
#include "onnx/catalog.h"
#include "plan/survey.h"
#include "report/costs.h"
#include "report/refusals.h"
#include "report/source.h"
#include "report/variants.h"

namespace kaon {
namespace {

namespace proto = onnx::proto;

void count_operators(std::span<const proto::Node> nodes, std::map<std::string, std::size_t>& counts) {
  for (const proto::Node& node : nodes) {
    ++counts[text(node.domain, node.domain.empty() ? "" : ".", node.op_type)];
    for (const proto::Attribute& attribute : node.attributes) {
      for (const proto::Graph& graph : attribute.graphs) count_operators(graph.nodes, counts);
    }
  }
}

Inspection read_declarations(const proto::Model& model) {
  Inspection inspection;
  onnx::ImportedModel declared = onnx::declared_model(model);
  inspection.metadata = std::move(declared.metadata);
  inspection.inputs = std::move(declared.inputs);
  inspection.outputs = std::move(declared.outputs);
  for (const proto::Opset& opset : model.opsets) {
    std::int64_t& version = inspection.opsets[opset.domain.empty() ? "ai.onnx" : std::string(opset.domain)];
    version = std::max(version, opset.version);
  }
  count_operators(model.graph.nodes, inspection.operators);
  for (const proto::Function& function : model.functions)
    count_operators(function.nodes, inspection.operators);
  return inspection;
}

// `size` with the symbols' names in place of their numbers. Empty if one has no name.
std::string formula_of(const graph::Dim& size, const std::map<int, std::string>& names) {
  const std::string spelled = text(size);
  std::string formula;
  for (std::size_t at = 0; at < spelled.size();) {
    const std::size_t end = std::min(spelled.find_first_not_of("0123456789", at + 1), spelled.size());
    if (spelled[at] != 's' || end == at + 1) {
      formula += spelled[at++];
      continue;
    }
    const auto name = names.find(std::stoi(spelled.substr(at + 1, end - at - 1)));
    if (name == names.end()) return "";
    formula += name->second;
    at = end;
  }
  return formula;
}

std::vector<TensorInfo> with_formulas(const onnx::ImportedModel& model) {
  std::map<int, std::string> names;
  std::map<std::string, graph::Dim> first_named;
  std::vector<graph::Requirement> equalities;
  for (std::size_t input = 0; input < model.inputs.size(); ++input) {
    const std::vector<Axis>& axes = model.inputs[input].shape;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis].size || axes[axis].name.empty()) continue;
      const graph::Dim& size = model.graph.parameters[input].shape[axis];
      names[size.last_symbol()] = axes[axis].name;
      const auto [first, is_new] = first_named.emplace(axes[axis].name, size);
      if (!is_new) equalities.push_back({graph::Requirement::Kind::Equal, size, first->second, ""});
    }
  }
  // Axes of one name are taken as equal, unless the model says otherwise.
  graph::Symbols symbols = model.graph.symbols;
  try {
    for (const graph::Requirement& equality : equalities) symbols.require(equality);
  } catch (const Error&) {
    return model.outputs;
  }
  std::vector<TensorInfo> outputs = model.outputs;
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const graph::Dims shape = symbols.simplify(model.graph.outputs[output]->shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::string formula = shape[axis].is_constant() ? "" : formula_of(shape[axis], names);
      if (!formula.empty()) outputs[output].shape[axis] = {std::nullopt, std::move(formula)};
    }
  }
  return outputs;
}

std::size_t bytes_of(const Forest& forest) {
  return std::span(forest.roots).size_bytes() + std::span(forest.splits).size_bytes() +
         std::span(forest.weights).size_bytes() + std::span(forest.leaf_starts).size_bytes();
}

std::size_t weight_bytes_of(const graph::Graph& graph, std::unordered_set<const void*>& seen) {
  std::size_t bytes = 0;
  for (const graph::Value node : live_nodes(graph)) {
    if (const auto* constant = node->as<graph::op::Constant>()) {
      if (seen.insert(constant->tensor.get()).second) bytes += constant->tensor->byte_size();
    } else if (const auto* trees = node->as<graph::op::Trees>()) {
      if (seen.insert(trees->forest.get()).second) bytes += bytes_of(*trees->forest);
    }
    graph::Op op = node->op;
    for (const graph::op::Body& body : graph::bodies_in(op))
      bytes += body.graph ? weight_bytes_of(*body.graph, seen) : 0;
  }
  return bytes;
}

void add_plan(const report::OpenedModel& model, report::Variants variants, const InputSizes& sizes,
              Inspection& inspection) {
  inspection.assumptions = report::assumptions_of(variants);
  onnx::ImportedModel& imported = variants.back().model;
  inspection.outputs = with_formulas(imported);
  const graph::Graph graph = model.rewrite(std::move(imported.graph));
  inspection.unsupported = report::deferred_refusals(graph);
  plan::Plan plan = model.plan(graph);
  std::unordered_set<const void*> seen;
  inspection.weight_bytes = weight_bytes_of(graph, seen);
  for (StepInfo& step : number_steps(plan)) inspection.steps.push_back({std::move(step), std::nullopt});
  report::add_costs(plan, imported.inputs, sizes, inspection);
}

// `first` is what the import stopped at. The survey finds it again, unless it lies in no node or port.
void add_refusals(const report::OpenedModel& model, const std::string& first, Inspection& inspection) {
  std::vector<std::string>& list = inspection.unsupported;
  const bool has_missing_operators = !list.empty();
  if (!has_missing_operators) list.push_back(first);
  std::unordered_set<std::string> listed(list.begin(), list.end());
  for (std::string& refusal : report::find_refusals(model)) {
    if (listed.insert(refusal).second) list.push_back(std::move(refusal));
  }
}

Inspection inspect_opened(const ModelSource& model, const InputSizes& sizes, const SessionOptions& options) {
  const report::OpenedModel opened(model, options);
  Inspection inspection = read_declarations(opened.proto());
  bool is_within_limits = false;
  try {
    for (const std::string& name :
         onnx::Catalog(opened.proto(), options.custom_operators).missing_operators())
      inspection.unsupported.push_back("operator " + name);
    is_within_limits = true;
    onnx::ImportedModel root = opened.import();
    inspection.structure_depends_on_inputs = root.is_question;
    report::Guess guess = report::likely_variants(opened, std::move(root), sizes, 1);
    if (!guess.variants.empty()) {
      add_plan(opened, std::move(guess.variants), sizes, inspection);
    } else if (guess.failure.code() == ErrorCode::Unsupported) {
      throw Error(guess.failure);
    }
    if (options.device != "cpu") inspection.placement = report::load(model, options).placement();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported) throw;
    if (is_within_limits && inspection.steps.empty()) {
      add_refusals(opened, error.what(), inspection);
    } else {
      inspection.unsupported.emplace_back(error.what());
    }
  }
  return inspection;
}

}  // namespace

Inspection inspect(const ModelSource& model, const InputSizes& sizes, const SessionOptions& options) {
  return report_exhaustion([&] { return inspect_opened(model, sizes, options); });
}

}  // namespace kaon
