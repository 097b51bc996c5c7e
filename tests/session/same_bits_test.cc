// What must not change a single bit of a result.
#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <map>
#include <thread>

#include "base/float_control.h"
#include "kernels/isa.h"
#include "support/networks.h"

namespace kaon::test {
namespace {

// Past one block of keys, and a multiple of no tile.
constexpr std::int64_t kSize = 203;

std::string bits_of_run(const Session& session, const Event& event) {
  return bits_of(session.run(event.inputs())[0]);
}

std::uint64_t fnv_hash(const std::string& bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

class SameBits : public testing::TestWithParam<Network> {
 protected:
  const Session session = GetParam().load();
  const Event event = GetParam().event(kSize);
  const std::string expected = bits_of_run(session, event);
};

// A change of an algorithm changes these. A change of machine or compiler must not.
TEST_P(SameBits, AsOnEveryOtherMachine) {
  const std::map<std::string, std::uint64_t> hashes{{"classifier", 0x7f32c822aa9b3874},
                                                    {"transformer", 0x6f38dd3d0cf29962},
                                                    {"edge_convolution", 0xc5dbb548aa57e972},
                                                    {"message_passing", 0x216c8f20d7ee29d1},
                                                    {"calorimeter", 0xe416509e08fb7c34}};
  EXPECT_EQ(fnv_hash(expected), hashes.at(GetParam().name))
      << GetParam() << " 0x" << std::hex << fnv_hash(expected);
}

TEST_P(SameBits, OnEveryInstructionSet) {
  for (const kernels::Isa isa : kernels::available_isas()) {
    const Session capped = GetParam().load({.isa = std::string(name_of(isa))});
    ASSERT_EQ(capped.isa(), name_of(isa));
    EXPECT_TRUE(bits_of_run(capped, event) == expected) << name_of(isa);
    const Event small = GetParam().event(3);
    EXPECT_TRUE(bits_of_run(capped, small) == bits_of_run(session, small)) << name_of(isa);
  }
}

TEST_P(SameBits, AloneOrInABatch) {
  if (!GetParam().is_batched) return;
  const std::int64_t count = event.tensors[0].tensor.shape()[0];
  std::string one_by_one;
  for (std::int64_t example = 0; example < count; ++example) {
    std::vector<Input> inputs = event.inputs();
    for (Input& input : inputs) {
      std::vector<std::int64_t> shape(input.tensor.shape().begin(), input.tensor.shape().end());
      shape[0] = 1;
      input.tensor = {input.tensor.values<float>().data() + example * Shape(shape).element_count(),
                      Shape(shape)};
    }
    one_by_one += bits_of(session.run(inputs)[0]);
  }
  EXPECT_TRUE(one_by_one == expected);
}

TEST_P(SameBits, OnSeveralThreadsInOneCall) {
  for (const int threads : {2, 5}) {
    const Session shared = GetParam().load({.threads = threads});
    for (int repeat = 0; repeat < 3; ++repeat) EXPECT_TRUE(bits_of_run(shared, event) == expected) << threads;
  }
}

TEST_P(SameBits, OnTheHostsThreadsInAnyOrder) {
  int calls = 0;
  const auto backwards = [&](int count, const std::function<void(int)>& task) {
    ++calls;
    while (count > 0) task(--count);
  };
  const Event large = GetParam().event(2 * kSize);
  EXPECT_TRUE(bits_of_run(GetParam().load({.threads = 3, .parallel_for = backwards}), large) ==
              bits_of_run(session, large));
  EXPECT_GT(calls, 0);
}

TEST_P(SameBits, WhileOtherThreadsUseTheSession) {
  const Session shared = GetParam().load({.threads = 2});
  std::vector<std::jthread> threads;
  for (std::int64_t size = 1; size <= 4; ++size) {
    threads.emplace_back([&, size] {
      const Event other = GetParam().event(9 * size);
      EXPECT_TRUE(bits_of_run(shared, other) == bits_of_run(session, other));
      EXPECT_TRUE(bits_of_run(shared, event) == expected);
    });
  }
}

TEST_P(SameBits, UnderTheHostsFloatingPointSettings) {
  ModelWriter writer;
  const std::string output = GetParam().write(writer);
  FloatControl restored;
  restored.flush_subnormals(true);
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  EXPECT_TRUE(bits_of_run(writer.load(output), event) == expected);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO), 0);
  const volatile float smallest = 0x1p-126F;
  const volatile float half = smallest / 2;
  EXPECT_EQ(half, 0);
  std::fesetround(FE_TONEAREST);
}

TEST_P(SameBits, AndNearlySoWithoutRewrites) {
  const std::vector<Tensor> plain = GetParam().load({.rewrite = false}).run(event.inputs());
  const std::vector<Tensor> rewritten = session.run(event.inputs());
  ASSERT_EQ(plain[0].shape(), rewritten[0].shape());
  for (std::size_t i = 0; i < plain[0].size(); ++i) {
    const float value = plain[0].values<float>()[i];
    ASSERT_NEAR(rewritten[0].values<float>()[i], value, 5e-5 * (1 + std::abs(value))) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(Networks, SameBits, testing::ValuesIn(networks()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kaon::test
