// The core operations. Each has one result, whose type and shape are on the node.
#pragma once

#include <array>
#include <memory>
#include <variant>
#include <vector>

#include "base/cumulation.h"
#include "base/recurrence.h"
#include "base/scalar_op.h"
#include "graph/dim.h"
#include "graph/expression.h"
#include "graph/window.h"
#include "kaon/error.h"
#include "kaon/tensor.h"

namespace kaon {
struct Forest;
}

namespace kaon::graph {

class HostOperation;
struct Graph;
using TensorPointer = std::shared_ptr<const Tensor>;

namespace op {

// Sources.

struct Input {
  int index;
  bool operator==(const Input&) const = default;
};

struct Constant {
  TensorPointer tensor;
  // Small constants are equal by value, large ones by identity.
  bool operator==(const Constant& other) const;
};

// A small integer or bool tensor whose elements are expressions of sizes.
struct Sizes {
  Dims elements;
  bool operator==(const Sizes&) const = default;
};

// 0, 1, 2, ... as int64.
struct Iota {
  bool operator==(const Iota&) const = default;
};

// Views: they move no data unless a consumer needs them dense.

struct Reshape {
  bool operator==(const Reshape&) const = default;
};

// Axis i of the result is axis order[i] of the input.
struct Transpose {
  std::vector<int> order;
  bool operator==(const Transpose&) const = default;
};

struct Slice {
  int axis;
  Dim start;
  std::int64_t step;
  bool operator==(const Slice&) const = default;
};

// Keeps the rank. An input axis that differs from the result's is 1, or turns out to be 1 or equal in a run.
struct Broadcast {
  bool operator==(const Broadcast&) const = default;
};

// Computation.

struct Concat {
  int axis;
  bool operator==(const Concat&) const = default;
};

// One scalar operation on each element. Inputs have the result's rank; their axes match or are the
// constant 1.
struct Apply {
  ScalarOp op;
  bool operator==(const Apply&) const = default;
};

// Keeps `axis`, with size 1.
struct Reduce {
  Combine combine;
  int axis;
  bool operator==(const Reduce&) const = default;
};

// The total of each element and those before it along `axis`.
struct Cumulate {
  Cumulation kind;
  int axis;
  bool operator==(const Cumulate&) const = default;
};

// Over the last axis.
struct Softmax {
  UndefinedRow undefined_row;
  bool operator==(const Softmax&) const = default;
};

// (x - mean) / sqrt(variance + epsilon) over the last axis; without `centered` the mean is taken as 0.
// Inputs: x, and optionally both a scale and a shift of shape [n]. Last comes max(., 0) if `rectify`.
struct Normalize {
  float epsilon;
  bool centered;
  bool rectify = false;
  bool operator==(const Normalize&) const = default;
};

// [..., m, k] by [..., k, n]. The leading axes broadcast as in Apply.
struct MatMul {
  bool operator==(const MatMul&) const = default;
};

// As a Dense on what `window` lies on, with zeros as padding. Each of `groups` equal parts of the outputs
// sees only its part of the channels. float32 only. Inputs: x, constant weights [taps, channels / groups, n],
// constant bias [n], and optionally an addend.
struct Conv {
  Window window;
  std::int64_t groups;
  bool rectify;
  bool operator==(const Conv&) const = default;
};

// A Conv of int8 or uint8 codes less their zeros, with exact int32 sums; without window axes, a Dense. An
// int32 result is start + sum. A float32 one is that * scale + shift, then max(., 0) if `rectify`. An 8-bit
// one is the float, rounded to even, plus `result_zero`, saturated.
struct IntegerProduct {
  // The weights are as in Conv. Their zeros and the start are constant int32 [n], and the zero of x is int32
  // [1]. The scale and the shift are [1] or [n]; an int32 result has neither.
  // Inputs: x, the weights, their zeros, the start, the zero of x, the scale and the shift.
  static constexpr std::size_t kZero = 4;

  Window window;
  std::int64_t groups;
  bool rectify = false;
  int result_zero = 0;
  bool operator==(const IntegerProduct&) const = default;
};

// The Sum or the Max, for each channel, of the taps of `window` that are not on padding. float32 only.
struct Pool {
  Window window;
  Combine combine;
  bool operator==(const Pool&) const = default;
};

// Inputs: the input's share of the gates [batch, steps, gates * n], constant weights [n, gates * n], a
// constant bias [n] for a LinearGru's candidate, the initial states [batch, states * n], and optionally int64
// lengths [batch]. The result is [batch, kept steps + states, n]: the steps' outputs, then the final states.
struct Recurrent {
  Recurrence recurrence;
  bool operator==(const Recurrent&) const = default;
};

// Inputs: data, int64 indices. The indices' axes replace `axis`. Negative indices count from the end.
struct Gather {
  int axis;
  bool operator==(const Gather&) const = default;
};

// Inputs: data [n, rest...], int64 indices [some...], updates [some..., rest...]. Updates apply in order.
struct Scatter {
  Combine combine;
  bool operator==(const Scatter&) const = default;
};

// Brings int64 indices in [-size, size) to [0, size), and fails the run on any other.
struct WrapIndex {
  Dim size;
  bool operator==(const WrapIndex&) const = default;
};

// The int64 positions of the best elements of the last axis, best first. Ties go to the lower position,
// and NaN counts as the largest value.
struct TopK {
  bool largest;
  bool operator==(const TopK&) const = default;
};

// The int64 positions of the true elements of a bool vector. Its length comes from a Bind.
struct Compact {
  bool operator==(const Compact&) const = default;
};

// [..., features] -> [..., targets], in float32 or float64.
struct Trees {
  std::shared_ptr<const Forest> forest;
  bool operator==(const Trees&) const = default;
};

// Gives consecutive symbols the values of an int64 vector. It has no consumers: sizes refer to the symbols.
struct Bind {
  int first_symbol;
  bool operator==(const Bind&) const = default;
};

// Runs `operation`. Its own value is an int64 vector of the sizes of all the results, one after another.
struct Host {
  struct Signature {
    DataType type;
    int rank;
    bool operator==(const Signature&) const = default;
  };

  std::shared_ptr<const HostOperation> operation;
  std::vector<Signature> results;
  bool operator==(const Host&) const = default;
};

// A graph that an If or a Loop runs. Its first symbols are those of the graph around it.
struct Body {
  std::shared_ptr<const Graph> graph;
  // Stands in for a graph that can only fail. It is thrown if a run gets there.
  std::shared_ptr<const Error> failure;
  int captures = 0;  // how many parameters, at the end, are values of the graph around it
  bool operator==(const Body&) const = default;
};

// Inputs: a bool, then what each branch captures. Runs the first branch if the bool is true, and otherwise
// the second. The results are the branch's outputs, and its own value is as a Host's.
struct If {
  std::array<Body, 2> branches;
  std::vector<Host::Signature> results{};
  bool operator==(const If&) const = default;
};

// Inputs: the most iterations as int64, a bool that lets the first one run, the first `carried` results as
// they start, then what the body captures. The other results start empty. Its own value is as a Host's.
// The body takes the iteration's number and the carried results so far. It gives a bool that lets the next
// iteration run, then for each result a value that replaces it, or that is appended to it along axis 0.
struct Loop {
  Body body;
  int carried = 0;
  std::vector<bool> appends;  // by result
  std::vector<Host::Signature> results{};
  bool operator==(const Loop&) const = default;
};

// One result of the Host, If or Loop that is its input.
struct Result {
  int index;
  bool operator==(const Result&) const = default;
};

// Fused operations, which only rewrites create.

// A formula on each element, with inputs as in Apply.
struct Map {
  Expression expression;
  bool operator==(const Map&) const = default;
};

// x * weights + bias + addend, then max(., 0) if `rectify`.
// Inputs: x [..., k], constant weights [k, n], constant bias [n], and optionally an addend [..., n].
struct Dense {
  bool rectify;
  bool operator==(const Dense&) const = default;
};

// A Gather of float32 rows along the last axis but one, plus an addend, then max(., 0) if `rectify`.
// Inputs: data, indices, and the addend, which broadcasts as in Apply along all but the last axis.
struct GatherAdd {
  bool rectify;
  bool operator==(const GatherAdd&) const = default;
};

// softmax(adjust(scale * queries * keys^T)) * values, without storing the scores.
// Inputs: queries [..., m, d], keys [..., n, d], values [..., n, e], and then the operands of `adjust`, which
// broadcast to [..., m, n]. Its operand 0 is the score; an empty `adjust` leaves the scores as they are.
struct Attention {
  float scale;
  Expression adjust;
  UndefinedRow undefined_row;
  bool operator==(const Attention&) const = default;
};

}  // namespace op

using Op =
    std::variant<op::Input, op::Constant, op::Sizes, op::Iota, op::Reshape, op::Transpose, op::Slice,
                 op::Broadcast, op::Concat, op::Apply, op::Reduce, op::Cumulate, op::Softmax, op::Normalize,
                 op::MatMul, op::Conv, op::Pool, op::IntegerProduct, op::Gather, op::Scatter, op::WrapIndex,
                 op::TopK, op::Compact, op::Trees, op::Bind, op::Host, op::If, op::Loop, op::Result,
                 op::Recurrent, op::Map, op::Dense, op::GatherAdd, op::Attention>;

}  // namespace kaon::graph
