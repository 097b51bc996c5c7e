// Einsum, as matrix products of two operands at a time, from left to right.
#include <algorithm>
#include <string>

#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

constexpr std::string_view kEllipsis = "...";

// A value with one label for each axis. The axes under an ellipsis are labelled by how far they are from its
// end, with characters below any letter.
struct Factor {
  Value value;
  std::string labels;

  bool has(char label) const { return labels.find(label) != std::string::npos; }
  int axis_of(char label) const { return static_cast<int>(labels.find(label)); }
};

std::string ellipsis_labels(std::ptrdiff_t count) {
  std::string labels;
  for (; count > 0; --count) labels += static_cast<char>(count);
  return labels;
}

bool is_letter(char label) { return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z'); }

std::string parse_term(std::string_view term, std::ptrdiff_t ellipsis_rank) {
  std::string labels(term);
  const std::size_t dots = labels.find(kEllipsis);
  if (dots != std::string::npos) labels.erase(dots, kEllipsis.size());
  if (!std::ranges::all_of(labels, is_letter))
    invalid_model("the equation has the malformed term '", term, "'");
  if (dots != std::string::npos) labels.insert(dots, ellipsis_labels(ellipsis_rank));
  return labels;
}

std::vector<Factor> parse_inputs(std::string_view terms, const Values& inputs) {
  if (std::ranges::count(terms, ',') + 1 != std::ssize(inputs)) {
    invalid_model("the equation does not have one term for each of ", inputs.size(), " inputs");
  }
  std::vector<Factor> factors;
  for (const Value input : inputs) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    factors.push_back({input, parse_term(term, input->rank() - std::ranges::count_if(term, is_letter))});
    if (std::ssize(factors.back().labels) != input->rank()) {
      invalid_model("the term '", term, "' does not fit an input with ", input->rank(), " axes");
    }
  }
  return factors;
}

// Without an arrow, the result has the ellipsis and then the letters that occur once, in order.
std::string parse_output(std::optional<std::string_view> term, std::string all_labels) {
  std::ranges::sort(all_labels);
  std::ptrdiff_t ellipsis_rank = 0;
  std::string single(kEllipsis);
  for (const char label : all_labels) {
    if (!is_letter(label)) ellipsis_rank = static_cast<unsigned char>(label);
    if (is_letter(label) && std::ranges::equal_range(all_labels, label).size() == 1) single += label;
  }
  std::string labels = parse_term(term.value_or(single), ellipsis_rank);
  for (const char label : labels) {
    if (std::ranges::count(labels, label) > 1 || !std::ranges::binary_search(all_labels, label)) {
      invalid_model("the output's label '", label, "' is repeated, or is in no input");
    }
  }
  return labels;
}

Factor take_diagonals(Builder& b, Factor x) {
  for (int second = x.value->rank() - 1; second > 0; --second) {
    const char label = x.labels[second];
    const int first = x.axis_of(label);
    if (first == second) continue;
    const Dim size = size_of_axis(b, x.value, first);
    b.require_equal(x.value->shape[second], size, text("the size of the repeated label '", label, "'"));
    Dims shape = b.shape_of(x.value);
    shape.erase(shape.begin() + second);
    shape[first] = size * size;
    const Value square = b.reshape(b.move_axis(x.value, second, first + 1), shape);
    x.value = b.gather(square, positions(b, size, 0, 1) * (size + 1), first);
    x.labels.erase(second, 1);
  }
  return x;
}

// Sums over the labels that `needed` lacks.
Factor keep_only(Builder& b, const Factor& x, std::string_view needed) {
  std::vector<int> axes;
  std::string labels;
  for (const char label : x.labels) {
    if (needed.find(label) == std::string_view::npos) {
      axes.push_back(x.axis_of(label));
    } else {
      labels += label;
    }
  }
  return {drop_axes(b, b.reduce(Combine::Sum, x.value, axes), axes), labels};
}

Value arranged(Builder& b, const Factor& x, std::string_view labels) {
  std::vector<int> order;
  for (const char label : labels) order.push_back(x.axis_of(label));
  return b.transpose(x.value, order);
}

Dims sizes_of(Builder& b, const Factor& x, std::string_view labels) {
  Dims sizes;
  for (const char label : labels) sizes.push_back(size_of_axis(b, x.value, x.axis_of(label)));
  return sizes;
}

// Multiplies, and sums over the shared labels that `needed` lacks.
Factor contract(Builder& b, const Factor& left, const Factor& right, std::string_view needed) {
  std::string batch;
  std::string rows;
  std::string inner;
  for (const char label : left.labels) {
    const bool is_needed = needed.find(label) != std::string_view::npos;
    (!right.has(label) ? rows : is_needed ? batch : inner) += label;
  }
  std::string columns = right.labels;
  std::erase_if(columns, [&](char label) { return left.has(label); });

  const Dims depth = b.broadcast_shape(sizes_of(b, left, inner), sizes_of(b, right, inner));
  const auto matrices = [&](const Factor& x, const std::string& outer) {
    const Dims leading = sizes_of(b, x, batch);
    const Dims sizes = sizes_of(b, x, outer);
    const Value full =
        b.broadcast(arranged(b, x, batch + outer + inner), joined(joined(leading, sizes), depth));
    return b.reshape(full, joined(leading, {graph::product(sizes), graph::product(depth)}));
  };
  const Value first = matrices(left, rows);
  const Value second = swap_last_axes(b, matrices(right, columns));
  const Value product = inner.empty() ? b.mul(first, second) : b.matmul(first, second);
  const Dims leading = subshape(product->shape, 0, product->rank() - 2);
  return {b.reshape(product, joined(joined(leading, sizes_of(b, left, rows)), sizes_of(b, right, columns))),
          batch + rows + columns};
}

std::string merged(std::string labels, std::string_view more) {
  for (const char label : more) {
    if (labels.find(label) == std::string::npos) labels += label;
  }
  return labels;
}

Value einsum(NodeContext& node, Builder& b) {
  std::string compact(node.string_attribute("equation"));
  std::erase(compact, ' ');
  const std::string_view equation = compact;
  const std::size_t arrow = equation.find("->");
  const std::vector<Factor> factors = parse_inputs(equation.substr(0, arrow), node.inputs());
  std::string all_labels;
  for (const Factor& factor : factors) all_labels += factor.labels;
  const std::string output = parse_output(
      arrow == std::string_view::npos ? std::nullopt : std::optional(equation.substr(arrow + 2)), all_labels);

  std::vector<std::string> needed_after(factors.size(), output);
  for (std::size_t i = factors.size() - 1; i > 0; --i) {
    needed_after[i - 1] = merged(needed_after[i], factors[i].labels);
  }
  Factor result = keep_only(b, take_diagonals(b, factors[0]), needed_after[0]);
  for (std::size_t i = 1; i < factors.size(); ++i) {
    const Factor next = keep_only(b, take_diagonals(b, factors[i]), needed_after[i] + result.labels);
    result = contract(b, result, next, needed_after[i]);
  }
  return arranged(b, result, output);
}

}  // namespace

Family einsum_family() {
  return {"Einstein summation",
          {{kOnnx, "Einsum", 12, einsum, "Operands are multiplied from left to right."}}};
}

}  // namespace kaon::onnx
