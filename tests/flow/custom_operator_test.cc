#include <gmock/gmock.h>

#include <algorithm>
#include <array>

#include "flow/model_writer.h"

namespace kaon::test {
namespace {

using enum DataType;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Gives its input's elements that pass a threshold, and a mask of them.
class Cut final : public CustomOperator {
 public:
  explicit Cut(bool claims_to_keep_all = false)
      : CustomOperator("acme", "Cut"), claims_all_(claims_to_keep_all) {}

  std::vector<TensorInfo> describe_outputs(std::span<const TensorInfo> inputs,
                                           const Attributes& attributes) const override {
    attributes.get<float>("threshold");
    return {{"", Float32, {claims_all_ ? inputs[0].shape[0] : Axis{}}}, {"", Bool, inputs[0].shape}};
  }

  void run(std::span<const TensorView> inputs, const Attributes& attributes,
           OutputAllocator& outputs) const override {
    const auto x = inputs[0].values<float>();
    const auto passes = [threshold = attributes.get<float>("threshold")](float value) {
      return value > threshold;
    };
    const std::int64_t count = std::ranges::count_if(x, passes);
    std::ranges::copy_if(x, static_cast<float*>(outputs.allocate(0, Float32, {count})), passes);
    std::ranges::transform(x, static_cast<bool*>(outputs.allocate(1, Bool, inputs[0].shape())), passes);
  }

 private:
  bool claims_all_;
};

Session cut_session(std::vector<std::shared_ptr<const CustomOperator>> operators, std::int64_t length = -1,
                    const Strings& attributes = {attribute("threshold", 1.5F)}) {
  SessionOptions options;
  options.custom_operators = std::move(operators);
  return load(graph({declare("x", Float32, {length})},
                    {node("Cut", {"x"}, {"kept", "mask"}, attributes, "acme"), node("Neg", {"kept"}, {"y"})},
                    {declare("y", Float32, {-1}), declare("mask", Bool, {-1})}),
              options);
}

const std::array kX{3.0F, 1.0F, 2.0F};

TEST(CustomOperator, RunsAmongTheBuiltInOnes) {
  const Session session = cut_session({std::make_shared<Cut>()});
  const std::vector<Tensor> outputs = session.run({{"x", {kX, {3}}}});
  EXPECT_THAT(outputs[0].values<float>(), ElementsAre(-3, -2));
  EXPECT_THAT(outputs[1].values<bool>(), ElementsAre(true, false, true));
  EXPECT_EQ(session.run({{"x", {kX.data(), {0}}}})[0].shape(), Shape({0}));
}

TEST(CustomOperator, PassesSizesOn) {
  const Session session = cut_session({std::make_shared<Cut>()}, 3);
  EXPECT_EQ(session.outputs()[0].shape[0].size, std::nullopt);
  EXPECT_EQ(session.outputs()[1].shape[0].size, 3);
}

TEST(CustomOperator, AWrongDescriptionFailsTheRun) {
  const Session session = cut_session({std::make_shared<Cut>(true)});
  EXPECT_THAT([&] { session.run({{"x", {kX, {3}}}}); },
              ThrowsMessage<Error>(HasSubstr("axis 0 of output 0 is 2, expected 3")));
}

TEST(CustomOperator, FaultsAreNamed) {
  const auto cut = std::make_shared<Cut>();
  EXPECT_THAT([] { cut_session({}); }, ThrowsMessage<Error>(HasSubstr("unsupported operator: acme.Cut")));
  EXPECT_THAT(([&] { cut_session({cut, cut}); }), ThrowsMessage<Error>(HasSubstr("'Cut' is given twice")));
  EXPECT_THAT([&] { cut_session({cut}, 3, {}); },
              ThrowsMessage<Error>(HasSubstr("Cut node for 'kept': the attribute 'threshold' is missing")));
  EXPECT_THAT([&] { cut_session({cut}, 3, {attribute("threshold", 1)}); },
              ThrowsMessage<Error>(HasSubstr("has another type")));
}

}  // namespace
}  // namespace kaon::test
