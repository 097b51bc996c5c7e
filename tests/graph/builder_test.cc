#include <functional>

#include "graph/fixture.h"

namespace kaon::graph {
namespace {

using enum DataType;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST_F(Building, GivesTheSimplestSteps) {
  const Value x = input({kAny, 4, 6});
  const Value row = input({1, 1, 6});
  const Value indices = input({2, 3}, Int64);
  const Dim n = x->shape[0];
  const Value negated = b.apply(ScalarOp::Neg, {x});
  const Value wide = b.broadcast(row, x->shape);
  const std::vector<std::pair<Value, const char*>> cases{
      {b.reshape(b.reshape(x, {n * 24}), x->shape), ""},
      {b.reshape(b.reshape(x, {n * 24}), {n, 24}), "Reshape"},
      {b.move_axis(b.move_axis(x, 0, 2), 2, 0), ""},
      {b.transpose(row, {2, 0, 1}), "Reshape"},
      {b.slice(x, 0, 0, n), ""},
      {b.slice(b.slice(x, 2, 5, 6, -1), 2, 5, 6, -1), ""},
      {b.broadcast(b.broadcast(row, {1, 4, 6}), x->shape), "Broadcast"},
      {b.concat({b.slice(negated, 1, 0, 0), x}, 1), ""},
      {b.slice(b.concat({x, negated}, 0), 0, n, n), "Neg"},
      {b.slice(b.concat({x, negated}, 1), 1, 3, 2), "Neg Concat Slice"},
      {b.slice(wide, 2, 1, 2), "Slice Broadcast"},
      {b.unsqueeze(wide, 1), "Reshape Broadcast"},
      {b.cast(b.cast(x, Float64), Float32), ""},
      {b.cast(b.cast(x, Float16), Float32), "Cast Cast"},
      {b.apply(ScalarOp::Exp, {wide}), "Exp Broadcast"},
      {b.add(wide, x), "Add"},
      {b.wrap_index(b.broadcast(indices, {5, 2, 3}), n), "Reshape WrapIndex Broadcast"},
      {b.wrap_index(b.broadcast(indices, {n, 2, 3}), n), "Reshape Broadcast WrapIndex"},
      {b.gather(x, b.size(-1), 1), "Slice Reshape"},
      {b.gather(x, b.sizes({5, 3, 1}), 2), "Slice"},
      {b.gather(x, b.sizes({0, 1, 3}), 2), "Gather"},
      {b.gather(x, b.sizes({-1, 0, 1}), 2), "Gather"},
      {b.reshape(b.gather(x, indices, 1), {n, 6, 6}), "Reshape Gather"},
      {b.reshape(b.gather(x, indices, 1), {n, 2, 18}), "Gather Reshape"},
      {b.reduce(Combine::Sum, x, {2, 1}), "Reshape Reduce Reshape"},
      {b.reduce(Combine::Sum, x, {0, 2}), "Reduce Reduce"},
      {b.softmax(x, 1), "Transpose Softmax Transpose"},
      {b.softmax(b.cast(x, Float64), 1), "Cast Reduce Sub Exp Reduce Div"},
      {b.normalize(x, 1, 1e-5F, true), "Reshape Normalize Reshape"},
      {b.top_k(x, 2, 3, true), "TopK"},
  };
  for (std::size_t index = 0; index < cases.size(); ++index) {
    EXPECT_EQ(steps(cases[index].first), cases[index].second) << "case " << index;
  }
  EXPECT_THAT(graph.symbols.requirements(), testing::IsEmpty());
}

TEST_F(Building, SharesEqualNodes) {
  const Value x = input({kAny});
  EXPECT_EQ(b.add(x, b.scalar(2, Float32)), b.add(x, b.scalar(2, Float32)));
  EXPECT_NE(b.scalar(0.0, Float32), b.scalar(-0.0, Float32));
  EXPECT_NE(b.scalar(0, Float32), b.scalar(0, Int32));
}

TEST_F(Building, MatMulFollowsNumPy) {
  const Value stack = input({kAny, 1, 2, 3});
  const Dim n = stack->shape[0];
  EXPECT_EQ(b.matmul(stack, input({5, 3, 4}))->shape, (Dims{n, 5, 2, 4}));
  EXPECT_EQ(b.matmul(stack, input({3}))->shape, (Dims{n, 1, 2}));
  EXPECT_EQ(b.matmul(input({2}), stack)->shape, (Dims{n, 1, 3}));
  EXPECT_EQ(b.matmul(input({3}), input({3}))->shape, Dims());
  EXPECT_EQ(b.matmul(stack, input({3, 4}))->input(1)->shape, (Dims{1, 1, 3, 4}));
}

TEST_F(Building, UncertainBroadcastsSettleOnOneSize) {
  const Value x = input({kAny, 8});
  const Value mask = input({kAny, 1});
  const Value first = b.mul(x, mask);
  const Value second = b.mul(b.add(first, x), mask);
  EXPECT_EQ(second->shape, (Dims{stretch(x->shape[0], mask->shape[0]), 8}));
  EXPECT_EQ(steps(second), "Broadcast Broadcast Mul Add Mul");
  EXPECT_EQ(graph.symbols.requirements().size(), 2U);
  EXPECT_EQ(violation({3, 3}) + violation({1, 3}) + violation({0, 1}), "");
  EXPECT_EQ(violation({2, 3}), "axis 0 of the second operand is 3, expected 1 or 2");

  b.concat({x, mask}, 1);
  graph = rebuilt(graph);
  EXPECT_EQ(steps(graph.outputs[0]), "Mul Add Mul");
}

TEST_F(Building, AConstantAxisDecidesABroadcast) {
  const Value x = input({kAny});
  EXPECT_EQ(b.add(x, input({5}))->shape, Dims{5});
  EXPECT_EQ(violation({1}) + violation({5}), "");
  EXPECT_NE(violation({4}), "");
}

TEST_F(Building, RunsCheckConstantIndices) {
  const Value x = input({kAny});
  b.set_origin(Origin("Gather node 'g'"));
  b.gather(x, b.sizes({-1, -3}), 0);
  EXPECT_EQ(violation({3}), "");
  EXPECT_EQ(violation({2}), "Gather node 'g': index -3 is out of range for an axis of size 2");
}

TEST_F(Building, CertainMisfitsNameTheCause) {
  const Value x = input({2, 3});
  const Value y = input({4, 5});
  b.set_origin(Origin("some node"));
  const std::vector<std::pair<std::function<void()>, const char*>> cases{
      {[&] { b.add(x, y); }, "axis 0 of the second operand is 4, expected 1 or 2"},
      {[&] { b.add(x, b.size(1)); }, "the type of the last operand is int64, expected float32"},
      {[&] { b.apply(ScalarOp::Exp, {b.size(1)}); }, "Exp is not defined on int64"},
      {[&] { b.reshape(x, {7}); }, "the element count of the reshaped tensor is 6, expected 7"},
      {[&] { b.reshape(x, {-2, -3}); }, "axis 0 of the result is -2, expected at least 0"},
      {[&] { b.slice(x, 1, 1, 2, 2); }, "a slice reaches index 3 of an axis of size 3"},
      {[&] { b.squeeze(x, 1); }, "squeezed axis 1 is 3, expected 1"},
      {[&] { b.transpose(x, {0, 0}); }, "[0, 0] is not an order of 2 axes"},
      {[&] { b.concat({x, y}, 0); }, "axis 1 of input 1 is 5, expected 3"},
      {[&] { b.matmul(x, y); }, "the last axis of a matrix product's first operand is 3, expected 4"},
      {[&] { b.gather(x, b.size(3), 1); }, "index 3 is out of range for an axis of size 3"},
      {[&] { b.gather(x, b.size(0), 2); }, "axis 2 is out of range for rank 2"},
      {[&] { b.scatter(x, b.sizes({0, 1}), y, Combine::Sum); }, "axis 0 of the updates is 4, expected 2"},
      {[&] { b.top_k(x, 1, 4, true); }, "the number of elements to pick is 4, expected at most 3"},
      {[&] { b.broadcast(x, {1 << 30, 1 << 30, 8, 2, 3}); },
       "shape [1073741824, 1073741824, 8, 2, 3] is too large"},
  };
  for (const auto& [misuse, message] : cases) EXPECT_THAT(misuse, ThrowsMessage<Error>(message));
  EXPECT_THAT([&] { b.gather(x, b.size(INT64_MIN), 1); }, ThrowsMessage<Error>(HasSubstr("out of range")));
}

TEST_F(Building, ShapeArithmeticLeavesNoSteps) {
  const Dims shape = input({kAny, kAny, 8})->shape;
  const Dim& n = shape[0];
  const Dim& m = shape[1];
  const Value sizes = b.sizes(shape);
  const Value wanted = b.concat({b.unsqueeze(b.gather(sizes, b.size(1), 0), 0), b.sizes({-1})}, 0);
  const std::vector<std::pair<Value, Dims>> cases{
      {wanted, {m, -1}},
      {b.select(b.apply(ScalarOp::Equal, {wanted, b.size(-1)}), b.size(1), wanted), {m, 1}},
      {b.slice(sizes, 0, 2, 3, -1), {8, m, n}},
      {b.reduce(Combine::Product, sizes, {0}), {n * m * 8}},
      {b.div(b.mul(sizes, b.size(6)), b.size(-3)), {n * -2, m * -2, -16}},
      {b.cast(b.cast(b.size(min(n, 100)), Float32), Int32), {min(n, 100)}},
      {b.cast(b.cast(sizes, Float64), Int64), shape},
      {b.wrap_index(b.sizes({-1}), n + 1), {n}},
  };
  for (const auto& [value, elements] : cases) EXPECT_EQ(b.known_elements(value), elements);
  EXPECT_TRUE(b.sub(sizes, sizes)->is<op::Constant>());
  EXPECT_EQ(evaluations, 0);
  EXPECT_THAT(graph.symbols.requirements(), testing::IsEmpty());
}

TEST_F(Building, SizesNeverFoldAcrossAWrap) {
  const Value n = b.sizes(input({kAny})->shape);
  EXPECT_EQ(steps(b.cast(n, Int8)), "Cast");
  EXPECT_EQ(steps(b.add(n, b.size(INT64_MAX))), "Add");
  EXPECT_EQ(steps(b.add(b.size(1), b.size(INT64_MAX))), "Add");
  EXPECT_EQ(steps(b.cast(b.cast(n, Float32), Int64)), "Cast Cast");
  EXPECT_EQ(steps(b.cast(n, Int32)), "");
  EXPECT_EQ(violation({INT32_MAX}), "");
  EXPECT_THAT(violation({std::int64_t{INT32_MAX} + 1}), HasSubstr("int32"));
}

TEST_F(Building, ScalarsConvertAsCastDoes) {
  EXPECT_EQ(b.known_elements(b.scalar(-2.9, Int32)), Dims{-2});
  EXPECT_EQ(b.known_elements(b.scalar(1e30, Int64)), Dims{INT64_MAX});
  EXPECT_EQ(b.known_elements(b.scalar(-1, UInt8)), Dims{0});
}

TEST_F(Building, UnknownSizesAreBoundOnceAndChecked) {
  const Value data = input({1}, Int64);
  const Dims read = b.read_elements(b.concat({b.sizes({7}), data}, 0), {0, 100});
  EXPECT_EQ(read, (Dims{7, Dim::symbol(0, {0, 100})}));
  EXPECT_EQ(b.read_elements(data), Dims{read[1]});
  EXPECT_EQ(violation({0}) + violation({100}), "");
  EXPECT_THAT(violation({-1}), HasSubstr("is -1, expected at least 0"));
  EXPECT_THAT(violation({101}), HasSubstr("is 101, expected at most 100"));
}

TEST_F(Building, RebuildingKeepsSymbolsAndOrigins) {
  const Value mask = input({kAny}, Bool);
  const Origin origin("NonZero node");
  b.set_origin(origin);
  EXPECT_EQ(steps(b.compact(mask)), "Cast Reduce Bind Compact");
  const Graph copy = rebuilt(graph);
  EXPECT_EQ(text(copy), text(graph));
  EXPECT_EQ(copy.symbols.count(), 2);
  EXPECT_EQ(copy.outputs[0]->origin, origin);
}

TEST_F(Building, RebuildingRefusesRequirementsThatContradictEachOther) {
  const Dim count = input({kAny})->shape[0];
  graph.outputs = {b.top_k(b.iota(3), 0, count, true)};
  b.require_equal(count, 5, "the count");
  EXPECT_THAT([&] { rebuilt(graph); }, ThrowsMessage<Error>(HasSubstr("is 5, expected at most 3")));
}

TEST_F(Building, EvaluatesConstantsOnDemandAndOnce) {
  EXPECT_EQ(b.evaluate(input({2})), nullptr);
  const Value total = b.reduce(Combine::Sum, b.iota(100), {0});
  EXPECT_EQ(b.evaluate(b.reshape(b.sizes(Dims(100, 3)), {10, 10}))->shape(), (Shape{10, 10}));
  EXPECT_EQ(evaluations, 0);
  EXPECT_EQ(b.known_elements(total), Dims{4950});
  EXPECT_EQ(b.read_elements(total), Dims{4950});
  EXPECT_EQ(evaluations, 1);
}

TEST_F(Building, LongChainsNeedNoDeepStack) {
  const Value first = input({1});
  const Value table = input({4}, Int64);
  Value joined = first;
  Value picked = table;
  for (int link = 0; link < 30'000; ++link) {
    joined = b.concat({joined, first}, 0);
    picked = b.gather(table, picked, 0);
  }
  graph.outputs = {b.slice(joined, 0, 0, 1), b.reshape(picked, {2, 2})};
  EXPECT_EQ(rebuilt(graph).outputs[1]->shape, (Dims{2, 2}));
}

TEST(Expression, StoresARepeatedEntryOnce) {
  Expression expression;
  const std::array arguments{expression.operand(0, Float32), expression.operand(0, Float32)};
  EXPECT_EQ(expression.operation(ScalarOp::Mul, arguments, Float32), 1);
  EXPECT_EQ(expression.entries().size(), 2U);
}

}  // namespace
}  // namespace kaon::graph
