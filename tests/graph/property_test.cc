// Random sizes and random programs mean the same before and after they are simplified.
#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

#include "graph/fixture.h"

namespace kaon::graph {
namespace {

// Both ends included.
int draw(std::int64_t low, std::int64_t high) {
  return *rc::gen::resize(rc::kNominalSize,
                          rc::gen::inRange(static_cast<int>(low), static_cast<int>(high) + 1));
}

template <class T>
T draw_from(const std::vector<T>& choices) {
  return choices[draw(0, std::ssize(choices) - 1)];
}

struct Sample {
  Dim dim;
  std::int64_t value;
};

Sample draw_operation(const Sample& x, const Sample& y) {
  const auto& [a, i] = x;
  const auto& [b, j] = y;
  switch (draw(0, 10)) {
    case 0: return {a + b, i + j};
    case 1: return {a - b, i - j};
    case 2: return {a * b, i * j};
    case 3: return {floor_div(a, b), divide_down(i, j)};
    case 4: return {ceil_div(a, b), -divide_down(-i, j)};
    case 5: return {min(a, b), std::min(i, j)};
    case 6: return {max(a, b), std::max(i, j)};
    case 7: return {less(a, b), i < j ? 1 : 0};
    case 8: return {equal(a, b), i == j ? 1 : 0};
    case 9: return {select(less(a, 2), a, b), i < 2 ? i : j};
    default: return i == j || i == 1 || j == 1 ? Sample{stretch(a, b), i == 1 ? j : i} : x;
  }
}

TEST(RandomSizes, EvaluateAsPlainIntegers) {
  EXPECT_TRUE(rc::check([] {
    Symbols symbols;
    const Integers values{draw(0, 4), draw(0, 4), draw(0, 4), draw(-5, 5)};
    std::vector<Sample> samples;
    for (const std::int64_t value : values) {
      samples.push_back({symbols.add({samples.size() == 3 ? -5 : 0, 1000}), value});
    }
    for (int step = 0; step < 14; ++step) {
      const int constant = draw(-4, 6);
      const Sample x = draw_from(samples);
      const Sample y = draw(0, 2) == 0 ? Sample{constant, constant} : draw_from(samples);
      const Sample result = draw_operation(x, y);
      if (std::abs(result.value) < 1000) samples.push_back(result);
      if (known_at_most(x.dim, y.dim)) RC_ASSERT(x.value <= y.value);
      if (known_different(x.dim, y.dim)) RC_ASSERT(x.value != y.value);
      if (const auto quotient = exact_div(x.dim, y.dim))
        RC_ASSERT(value_of(*quotient, values) * y.value == x.value);
      if (x.value == y.value) symbols.require({Requirement::Kind::Equal, x.dim, y.dim, ""});
    }
    for (const auto& [dim, value] : samples) {
      for (const Dim& spelling : {dim, symbols.simplify(dim)}) {
        RC_ASSERT(value_of(spelling, values) == value);
        RC_ASSERT(spelling.range().low <= value && value <= spelling.range().high);
        RC_ASSERT(spelling.last_symbol() <= dim.last_symbol());
      }
    }
    for (const Requirement& requirement : symbols.requirements()) RC_ASSERT(holds(requirement, values));
  }));
}

// Builds each step twice: through the builder on symbolic sizes, and verbatim on their values.
class Twins {
 public:
  Twins() {
    for (int index = 0; index < 3; ++index) add_input();
    const Value sizes = smart_.sizes({Dim::symbol(0), Dim::symbol(1) - 2, draw(-3, 3), 2});
    add(sizes, op::Constant{constant_of(*smart_.known_elements(sizes))}, {}, {4});
    const Value constants = smart_.sizes({1, -2, 3, 4, 0, 6}, {2, 3});
    add(constants, constants->op, {}, {2, 3});
  }

  void add_step() {
    const Twin x = draw(0, 1) == 0 ? twins_.back() : draw_from(twins_);
    if (x.plain->rank() == 0 || x.plain->rank() > 4 || x.plain->element_count().constant_term() > 200) return;
    const int axis = draw(0, x.plain->rank() - 1);
    constexpr std::array kSteps{&Twins::reshape, &Twins::transpose, &Twins::slice, &Twins::broadcast,
                                &Twins::concat,  &Twins::gather,    &Twins::apply, &Twins::reduce};
    (this->*kSteps[draw(0, kSteps.size() - 1)])(x, axis);
  }

  void check() const {
    const std::vector<Array> expected = interpret(plain_graph_, inputs_, {});
    RC_LOG() << plain_graph_ << smart_graph_;
    RC_ASSERT(interpret(smart_graph_, inputs_, symbols_) == expected);
    RC_ASSERT(interpret(rebuilt(smart_graph_), inputs_, symbols_) == expected);
  }

 private:
  struct Twin {
    Value smart;
    Value plain;
  };

  void add(Value smart, Op op, Values inputs, Dims shape) {
    twins_.push_back(
        {smart, plain_.emit(std::move(op), std::move(inputs), DataType::Int64, std::move(shape))});
    smart_graph_.outputs.push_back(smart);
    plain_graph_.outputs.push_back(twins_.back().plain);
  }

  Dims concrete(Dims dims) const {
    for (Dim& dim : dims) dim = value_of(dim, symbols_);
    return dims;
  }

  TensorPointer constant_of(const Dims& elements) const {
    return std::make_shared<const Tensor>(
        tensor_of(concrete(elements), {std::ssize(elements)}, DataType::Int64));
  }

  void add_input() {
    Array array{{draw(0, 3), draw(1, 3)}, {}};
    while (std::ssize(array.values) < array.shape[0] * array.shape[1]) array.values.push_back(draw(-9, 9));
    symbols_.push_back(array.shape[0]);
    const Value x = smart_.parameter("x", DataType::Int64, {std::nullopt, array.shape[1]});
    add(x, x->op, {}, concrete(x->shape));
    inputs_.push_back(std::move(array));
  }

  void reshape(Twin x, int axis) {
    Dims shape = x.smart->shape;
    if (draw(0, 1) == 0) {
      shape.insert(shape.begin() + axis, 1);
    } else if (axis > 0) {
      shape[axis - 1] = shape[axis - 1] * shape[axis];
      shape.erase(shape.begin() + axis);
    } else {
      std::ranges::reverse(shape);
    }
    add(smart_.reshape(x.smart, shape), op::Reshape{}, {x.plain}, concrete(shape));
  }

  void transpose(Twin x, int axis) {
    std::vector<int> order(x.plain->rank());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[axis], order[draw(0, x.plain->rank() - 1)]);
    Dims shape;
    for (const int source : order) shape.push_back(x.plain->shape[source]);
    add(smart_.transpose(x.smart, order), op::Transpose{order}, {x.plain}, shape);
  }

  void slice(Twin x, int axis) {
    const int step = draw_from<int>({1, 1, 2, -1});
    const Dim length = x.smart->shape[axis];
    const Dim skipped = min(draw(0, 3), length);
    const Dim start = step > 0 ? skipped : length - 1 - skipped;
    Dims shape = x.smart->shape;
    shape[axis] = min(ceil_div(length - skipped, std::abs(step)), draw_from<int>({1, 2, 1000}));
    add(smart_.slice(x.smart, axis, start, shape[axis], step),
        op::Slice{axis, value_of(start, symbols_), step}, {x.plain}, concrete(shape));
  }

  void broadcast(Twin x, int /*axis*/) {
    Dims shape = x.smart->shape;
    for (Dim& size : shape) {
      if (value_of(size, symbols_) == 1) size = draw_from<Dim>({1, 2, Dim::symbol(draw(0, 2))});
    }
    add(smart_.broadcast(x.smart, shape), op::Broadcast{}, {x.plain}, concrete(shape));
  }

  // A value of the same rank whose axes all pass `fits`.
  template <class Fits>
  Twin partner(Twin x, const Fits& fits) {
    std::vector<Twin> choices = twins_;
    std::erase_if(choices, [&](Twin y) {
      bool all = y.plain->rank() == x.plain->rank();
      for (int axis = 0; all && axis < x.plain->rank(); ++axis) all = fits(axis, y.plain->shape[axis]);
      return !all;
    });
    return draw_from(choices);
  }

  void concat(Twin x, int axis) {
    Dims shape = x.plain->shape;
    const Twin y =
        partner(x, [&](int other, const Dim& size) { return other == axis || size == shape[other]; });
    shape[axis] = shape[axis] + y.plain->shape[axis];
    add(smart_.concat({x.smart, y.smart}, axis), op::Concat{axis}, {x.plain, y.plain}, shape);
  }

  void gather(Twin x, int axis) {
    Dims shape = x.plain->shape;
    const std::int64_t length = shape[axis].constant_term();
    Dims indices(length == 0 ? 0 : draw(1, 3));
    for (Dim& index : indices) index = draw(-length, length - 1);
    shape[axis] = std::ssize(indices);
    add(smart_.gather(x.smart, smart_.sizes(indices), axis), op::Gather{axis},
        {x.plain, plain_.sizes(indices)}, shape);
  }

  void apply(Twin x, int /*axis*/) {
    using enum ScalarOp;
    const Dims& sizes = x.plain->shape;
    const Twin y = partner(
        x, [&](int axis, const Dim& size) { return size == sizes[axis] || size == 1 || sizes[axis] == 1; });
    const auto op = draw_from<ScalarOp>({Neg, Abs, Add, Sub, Mul, Div, Mod, Min, Max});
    if (arity(op) == 1) {
      add(smart_.apply(op, {x.smart}), op::Apply{op}, {x.plain}, sizes);
      return;
    }
    Dims shape = sizes;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) shape[axis] = y.plain->shape[axis];
    }
    add(smart_.apply(op, {x.smart, y.smart}), op::Apply{op}, {x.plain, y.plain}, shape);
  }

  void reduce(Twin x, int axis) {
    Dims shape = x.plain->shape;
    shape[axis] = 1;
    add(smart_.reduce(Combine::Sum, x.smart, {axis}), op::Reduce{Combine::Sum, axis}, {x.plain}, shape);
  }

  Graph smart_graph_;
  Graph plain_graph_;
  Builder smart_{smart_graph_, nullptr};
  Builder plain_{plain_graph_, nullptr};
  std::vector<Twin> twins_;
  std::vector<Array> inputs_;
  Integers symbols_;
};

TEST(RandomPrograms, KeepTheirResults) {
  EXPECT_TRUE(rc::check([] {
    Twins twins;
    for (int step = 0; step < 16; ++step) twins.add_step();
    twins.check();
  }));
}

}  // namespace
}  // namespace kaon::graph
