// What must not change a single bit of a result.
#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <thread>

#include "base/float_control.h"
#include "kernels/isa.h"
#include "support/hashes.h"

namespace kaon::test {
namespace {

constexpr std::int64_t kSize = kHashedSize;

std::string bits_of_run(const Session& session, const Event& event) {
  return bits_of(session.run(event.inputs())[0]);
}

class SameBits : public testing::TestWithParam<Network> {
 protected:
  const Session session = GetParam().load();
  const Event event = GetParam().event(kSize);
  const std::string expected = bits_of_run(session, event);
};

TEST_P(SameBits, AsOnEveryOtherMachine) {
  const std::uint64_t hash = hash_of(session.run(event.inputs())[0]);
  EXPECT_EQ(hash, expected_hash(GetParam())) << GetParam() << " 0x" << std::hex << hash;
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
