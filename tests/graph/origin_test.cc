#include "graph/origin.h"

#include <gtest/gtest.h>

namespace kaon::graph {
namespace {

TEST(Origins, KeepTheirLabelAndListEachNodeOnceInOrder) {
  const Origin product(ModelNode{"MatMul", "m", "p", 1}), relu(ModelNode{"Relu", "", "r", 2});
  const Origin both = relu.with(product).with(Origin("output 'y'")).with(product.with(relu)).with({});
  EXPECT_EQ(*both, "Relu node for 'r'");
  EXPECT_EQ(to_string(both.nodes()), "MatMul 'm', Relu 'r'");
  EXPECT_EQ(Origin().with(relu), relu);
  EXPECT_TRUE(Origin().nodes().empty());
}

TEST(Origins, OfALongChainNeedNoDeepStack) {
  constexpr int kNodes = 200'000;
  Origin all;
  for (int i = 0; i < kNodes; ++i) all = Origin(ModelNode{"Add", "", "", i}).with(all);
  EXPECT_EQ(all.nodes().size(), kNodes);
}

}  // namespace
}  // namespace kaon::graph
