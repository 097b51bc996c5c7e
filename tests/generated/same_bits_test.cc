#include <gtest/gtest.h>

#include "generated/networks.h"
#include "support/hashes.h"

namespace kaon::test {
namespace {

TEST(GeneratedCode, HasTheHashesOfEveryOtherMachine) {
  for (const Network& network : networks()) {
    const Event event = network.event(kHashedSize);
    std::vector<TensorView> inputs;
    inputs.reserve(event.tensors.size());
    for (const NamedTensor& input : event.tensors) inputs.push_back(input.tensor);
    EXPECT_EQ(hash_of(run_generated(network.name, inputs)), expected_hash(network)) << network;
  }
}

}  // namespace
}  // namespace kaon::test
