// A Dense is linear, so it can run before the Gather or the Broadcast that repeats its rows:
//
//   concat(x[i], x[j] - x[i]) * [A; B]  =  (x * (A - B))[i] + (x * B)[j]
//
// A graph network then multiplies once for each node, and not once for each edge.
#include <algorithm>

#include "graph/estimate.h"
#include "graph/shapes.h"
#include "rewrite/match.h"
#include "rewrite/passes.h"

namespace kaon::rewrite {
namespace {

// A product of fewer columns than this costs less than gathering and adding its result.
constexpr double kFewestColumns = 6;

struct Term {
  Value x;
  Value weights;
};

bool gathers_rows(Value x) {
  return x->is<op::Gather>() && x->as<op::Gather>()->axis + 1 < x->input()->rank();
}

Value without_broadcast(Value x) {
  return x->is<op::Broadcast>() && x->input()->shape.back() == x->shape.back() ? x->input() : x;
}

class Distributor {
 public:
  Distributor(Rewriter& rewriter, Value node) : rewriter_(rewriter), b_(rewriter.builder()), node_(node) {}

  Value distribute() {
    const Value whole = below_row_reshape(node_->input(0));
    if (whole->is<op::Concat>() && whole->as<op::Concat>()->axis + 1 != whole->rank()) return nullptr;
    rows_ = typical_rows(whole);
    shape_ = whole->shape;
    const Values parts = whole->is<op::Concat>() ? whole->inputs : Values{whole};
    const auto has_fixed_width = [](Value part) { return part->shape.back().is_constant(); };
    if (parts.size() > kMostParts || !std::ranges::all_of(parts, has_fixed_width)) return nullptr;
    if (parts.size() == 1 && !repeats_rows(without_broadcast(whole))) return nullptr;
    Dim start = 0;
    for (const Value part : parts) {
      add_part(parts, part, b_.slice(node_->input(1), 0, start, part->shape.back()));
      start = start + part->shape.back();
    }
    const auto rest =
        std::ranges::stable_partition(terms_, [this](const Term& term) { return repeats_rows(term.x); });
    if (rest.begin() == terms_.begin()) return nullptr;

    // The bias goes with the first term, which has few rows.
    const Value no_bias = filled(b_, 0, node_->shape.back());
    Value sum = early_product(terms_.front(), node_->input(2));
    for (auto term = terms_.begin() + 1; term != rest.begin(); ++term)
      sum = b_.add(sum, early_product(*term, no_bias));
    if (!rest.empty()) sum = b_.add(sum, late_product(rest, no_bias));
    shape_.back() = node_->shape.back();
    return b_.reshape(b_.broadcast(sum, shape_), node_->shape);
  }

 private:
  static constexpr std::size_t kMostParts = 16;

  // A difference is split only if one side is a part too. That side's size then bounds the rounding anyway.
  void add_part(const Values& parts, Value part, Value weights) {
    const auto is_part = [&](Value x) {
      return std::ranges::any_of(parts, [&](Value other) { return without_broadcast(other) == x; });
    };
    const auto suits = [&](Value x) { return x->shape.back() == part->shape.back() && repeats_rows(x); };
    if (part->applies(ScalarOp::Sub) && std::ranges::any_of(part->inputs, is_part) &&
        std::ranges::all_of(part->inputs, suits)) {
      add_term(part->input(0), weights);
      add_term(part->input(1), b_.apply(ScalarOp::Neg, {weights}));
    } else {
      add_term(without_broadcast(part), weights);
    }
  }

  void add_term(Value x, Value weights) {
    const auto known = std::ranges::find(terms_, x, &Term::x);
    if (known == terms_.end()) {
      terms_.push_back({x, weights});
    } else {
      known->weights = b_.add(known->weights, weights);
    }
  }

  // Where both counts vary, a list of indices that the caller gives is taken to be a list of edges.
  bool gathers_more_than_it_has(Value x) const {
    if (!gathers_rows(x)) return false;
    const Dim picked = x->input(1)->element_count(), available = x->input()->shape[x->as<op::Gather>()->axis];
    if (picked.is_constant() != available.is_constant()) return false;
    const double ratio = graph::typical_value(picked) / graph::typical_value(available);
    return ratio > 1 || (ratio == 1 && !picked.is_constant() && picked != available && is_given(picked));
  }

  bool is_given(const Dim& size) const {
    return std::ranges::any_of(rewriter_.old_graph().parameters, [&](const graph::Parameter& parameter) {
      return std::ranges::any_of(parameter.shape, [&](const Dim& axis) { return b_.same(axis, size); });
    });
  }

  bool repeats_rows(Value x) const {
    if (graph::typical_value(x->shape.back()) < kFewestColumns) return false;
    return typical_rows(x) < rows_ || gathers_more_than_it_has(below_row_reshape(x));
  }

  Value early_product(const Term& term, Value bias) {
    const Value gather = below_row_reshape(term.x);
    if (!gathers_more_than_it_has(gather)) return dense(b_, term.x, term.weights, bias);
    const Value table = dense(b_, gather->input(0), term.weights, bias);
    return b_.reshape(b_.gather(table, gather->input(1), gather->as<op::Gather>()->axis),
                      graph::splice(term.x->shape, term.x->rank() - 1, term.x->rank(), bias->shape));
  }

  Value late_product(std::span<const Term> terms, Value bias) {
    Values parts, weights;
    for (const Term& term : terms) {
      shape_.back() = term.x->shape.back();
      parts.push_back(b_.broadcast(term.x, shape_));
      weights.push_back(term.weights);
    }
    return dense(b_, b_.concat(parts, static_cast<int>(shape_.size()) - 1), b_.concat(weights, 0), bias);
  }

  Rewriter& rewriter_;
  Builder& b_;
  Value node_;
  double rows_ = 0;
  Dims shape_;
  std::vector<Term> terms_;
};

}  // namespace

void distribute_products(Rewriter& rewriter) {
  rewriter.improve(
      [&](Value node) { return node->is<op::Dense>() ? Distributor(rewriter, node).distribute() : nullptr; });
}

}  // namespace kaon::rewrite
