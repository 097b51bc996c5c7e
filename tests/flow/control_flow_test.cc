#include <gmock/gmock.h>

#include <array>

#include "flow/model_writer.h"
#include "support/allocations.h"

namespace kaon::test {
namespace {

using enum DataType;
using testing::ElementsAre;

std::string vector(const std::string& name) { return declare(name, Float32, {-1}); }

// `v` starts as `x`, and the nodes make `next` from it.
std::string loop(const Strings& nodes) {
  const std::string body = graph({declare("i", Int64, {}), declare("go", Bool, {}), vector("v")}, nodes,
                                 {declare("go", Bool, {}), vector("next")});
  return node("Loop", {"count", "", "x"}, {"last"}, {attribute("body", body)});
}

std::string branch(const std::string& name, const std::string& only_node) {
  return attribute(name, graph({}, {only_node}, {vector("r")}));
}

const std::array kX{1.0F, 2.0F};

TEST(ControlFlow, AWarmRunAllocatesNothingAndCompilesNothing) {
  const std::string choice =
      node("If", {"later"}, {"part"},
           {branch("then_branch", node("Neg", {"x"}, {"r"})),
            branch("else_branch", node("Concat", {"v", "x"}, {"r"}, {attribute("axis", 0)}))});
  const std::string grow = loop({node("Cast", {"i"}, {"later"}, {attribute("to", static_cast<int>(Bool))}),
                                 choice, node("Concat", {"v", "part"}, {"next"}, {attribute("axis", 0)})});
  Context context(
      load(graph({declare("count", Int64, {}), vector("x"), declare("axes", Int64, {1})},
                 {grow, node("Unsqueeze", {"last", "axes"}, {"y"})}, {declare("y", Float32, {-1, -1})})));
  const auto run = [&](std::int64_t count, std::int64_t axis, std::int64_t size) {
    return context.run({{"count", {&count, {}}}, {"x", {kX.data(), {size}}}, {"axes", {&axis, {1}}}})[0];
  };
  run(9, 0, 2);
  run(9, 1, 2);
  const std::size_t scratch = context.scratch_bytes();
  const std::int64_t before = allocations();
  const Shape column = run(4, 1, 1).shape();
  const TensorView row = run(2, 0, 2);
  EXPECT_EQ(allocations(), before);
  EXPECT_EQ(context.scratch_bytes(), scratch);
  EXPECT_EQ(column, Shape({6, 1}));
  EXPECT_THAT(row.values<float>(), ElementsAre(1, 2, 1, 2, 1, 2, -1, -2));
}

std::string nested_ifs(int depth) {
  std::string inner = node("Neg", {"x"}, {"r"});
  for (int level = 0; level < depth; ++level) {
    inner = node("If", {"c"}, {"r"},
                 {branch("then_branch", inner), branch("else_branch", node("Abs", {"x"}, {"r"}))});
  }
  return graph({declare("c", Bool, {}), vector("x")}, {inner}, {vector("r")});
}

TEST(ControlFlow, NestingHasALimit) {
  const bool yes = true;
  EXPECT_THAT(load(nested_ifs(63)).run({{"c", {&yes, {}}}, {"x", {kX, {2}}}})[0].values<float>(),
              ElementsAre(-1, -2));
  EXPECT_THAT([] { load(nested_ifs(65)); }, testing::ThrowsMessage<Error>(testing::HasSubstr("64")));
}

}  // namespace
}  // namespace kaon::test
