#include "graph/interpreter.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace kaon::graph {
namespace {

void expect(bool condition, const char* what) {
  if (!condition) throw std::logic_error(what);
}

std::int64_t value_of(const Atom& atom, const Integers& symbols) {
  if (atom.kind == Atom::Kind::Symbol) return symbols.at(atom.last_symbol);
  std::int64_t result = value_of(atom.operands[0], symbols);
  for (const Dim& operand : std::span(atom.operands).subspan(1)) {
    const std::int64_t value = value_of(operand, symbols);
    if (atom.kind == Atom::Kind::FloorDiv) result = divide_down(result, value);
    if (atom.kind == Atom::Kind::Min) result = std::min(result, value);
    if (atom.kind == Atom::Kind::Max) result = std::max(result, value);
    if (atom.kind == Atom::Kind::Stretch && result == 1) result = value;
    if (atom.kind == Atom::Kind::Product) expect(!__builtin_mul_overflow(result, value, &result), "overflow");
  }
  return result;
}

std::int64_t count_of(const Integers& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

// An axis of size 1 broadcasts only if asked to.
std::int64_t element(const Array& array, const Integers& index, bool broadcasts = false) {
  expect(index.size() == array.shape.size(), "wrong rank");
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    if (broadcasts && array.shape[axis] == 1) continue;
    expect(index[axis] >= 0 && index[axis] < array.shape[axis], "out of bounds");
    offset = offset * array.shape[axis] + index[axis];
  }
  return array.values.at(offset);
}

std::int64_t apply_scalar(ScalarOp op, const Integers& x) {
  switch (op) {
    case ScalarOp::Neg: return -x[0];
    case ScalarOp::Abs: return std::abs(x[0]);
    case ScalarOp::Add: return x[0] + x[1];
    case ScalarOp::Sub: return x[0] - x[1];
    case ScalarOp::Mul: return x[0] * x[1];
    case ScalarOp::Div: return x[1] == 0 ? 0 : x[0] / x[1];
    case ScalarOp::Mod: return x[1] == 0 ? 0 : x[0] - x[1] * divide_down(x[0], x[1]);
    case ScalarOp::Min: return std::min(x[0], x[1]);
    case ScalarOp::Max: return std::max(x[0], x[1]);
    default: throw std::logic_error("the interpreter lacks this scalar operation");
  }
}

struct Run {
  const Graph& graph;
  const std::vector<Array>& inputs;
  const Integers& symbols;
  std::vector<Array> arrays;

  const Array& input(Value node, std::size_t index = 0) const { return arrays[node->input(index)->id]; }

  std::int64_t gather(Value node, int axis, Integers index) const {
    const auto first = index.begin() + axis;
    const auto last = first + node->input(1)->rank();
    const std::int64_t position = element(input(node, 1), Integers(first, last));
    index.insert(index.erase(first, last), position < 0 ? position + input(node).shape[axis] : position);
    return element(input(node), index);
  }

  std::int64_t compute(Value node, std::int64_t position, Integers index) const {
    if (const auto* op = node->as<op::Input>()) return element(inputs[op->index], index);
    if (const auto* op = node->as<op::Constant>()) return op->tensor->values<std::int64_t>()[position];
    if (const auto* op = node->as<op::Sizes>()) return value_of(op->elements[position], symbols);
    if (node->is<op::Iota>()) return position;
    if (node->is<op::Reshape>()) return input(node).values.at(position);
    if (node->is<op::Broadcast>()) return element(input(node), index, true);
    if (const auto* op = node->as<op::Gather>()) return gather(node, op->axis, index);
    if (const auto* op = node->as<op::Transpose>()) {
      Integers source(index.size());
      for (std::size_t axis = 0; axis < index.size(); ++axis) source[op->order[axis]] = index[axis];
      return element(input(node), source);
    }
    if (const auto* op = node->as<op::Slice>()) {
      index[op->axis] = value_of(op->start, symbols) + index[op->axis] * op->step;
      return element(input(node), index);
    }
    if (const auto* op = node->as<op::Concat>()) {
      std::size_t part = 0;
      while (index[op->axis] >= input(node, part).shape[op->axis]) {
        index[op->axis] -= input(node, part++).shape[op->axis];
      }
      return element(input(node, part), index);
    }
    if (const auto* op = node->as<op::Reduce>()) {
      std::int64_t total = 0;
      for (auto& at = index[op->axis]; at < input(node).shape[op->axis]; ++at)
        total += element(input(node), index);
      return total;
    }
    expect(node->is<op::Apply>(), "the interpreter lacks this operation");
    Integers operands;
    for (const Value operand : node->inputs) {
      // As in a real run, only an axis that is known to be 1 broadcasts.
      Integers source = index;
      for (std::size_t axis = 0; axis < index.size(); ++axis)
        source[axis] *= graph.symbols.simplify(operand->shape[axis]) == 1 ? 0 : 1;
      operands.push_back(element(arrays[operand->id], source));
    }
    return apply_scalar(node->as<op::Apply>()->op, operands);
  }
};

}  // namespace

std::int64_t divide_down(std::int64_t a, std::int64_t b) {
  if (b == 0) return 0;
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

std::int64_t value_of(const Dim& dim, const Integers& symbols) {
  std::int64_t total = dim.constant_term();
  for (const Term& term : dim.terms()) {
    std::int64_t part = term.coefficient;
    for (const AtomPointer& atom : term.factors) {
      expect(!__builtin_mul_overflow(part, value_of(*atom, symbols), &part), "overflow");
    }
    expect(!__builtin_add_overflow(total, part, &total), "overflow");
  }
  return total;
}

bool holds(const Requirement& requirement, const Integers& symbols) {
  const std::int64_t given = value_of(requirement.given, symbols);
  const std::int64_t expected = value_of(requirement.expected, symbols);
  if (requirement.kind == Requirement::Kind::AtMost) return given <= expected;
  return given == expected || (requirement.kind == Requirement::Kind::Broadcastable && given == 1);
}

std::ostream& operator<<(std::ostream& stream, const Array& array) {
  return stream << Dims(array.shape.begin(), array.shape.end())
                << Dims(array.values.begin(), array.values.end());
}

std::vector<Array> interpret(const Graph& graph, const std::vector<Array>& inputs, const Integers& symbols) {
  for (const Requirement& requirement : graph.symbols.requirements()) {
    expect(holds(requirement, symbols), "a requirement fails");
  }
  Run run{graph, inputs, symbols, std::vector<Array>(graph.nodes.size())};
  for (const Value node : live_nodes(graph)) {
    Array& result = run.arrays[node->id];
    for (const Dim& size : graph.symbols.simplify(node->shape))
      result.shape.push_back(value_of(size, symbols));
    Integers index(result.shape.size());
    for (std::int64_t position = 0; position < count_of(result.shape); ++position) {
      result.values.push_back(run.compute(node, position, index));
      for (std::size_t axis = index.size(); axis-- > 0;) {
        if (++index[axis] != result.shape[axis]) break;
        index[axis] = 0;
      }
    }
  }
  std::vector<Array> outputs;
  for (const Value output : graph.outputs) outputs.push_back(run.arrays[output->id]);
  return outputs;
}

}  // namespace kaon::graph
