#include "onnx/operators.h"

#include <gtest/gtest.h>

namespace kaon::onnx {
namespace {

TEST(OperatorTable, NoEntryHidesAnother) {
  for (const Family& family : operator_families()) {
    for (const Operator& entry : family.operators) {
      EXPECT_EQ(find_operator(entry.domain, entry.name, entry.since), &entry) << entry.name;
      EXPECT_LE(entry.since, kLatestOpset) << entry.name;
    }
  }
}

TEST(OperatorTable, TellsDomainsAndVersionsApart) {
  EXPECT_EQ(find_operator(kOnnx, "Gelu", 19), nullptr);
  EXPECT_EQ(find_operator(kOnnx, "Gelu", 21)->domain, kOnnx);
  EXPECT_EQ(find_operator(kMicrosoft, "Gelu", 1)->domain, kMicrosoft);
  EXPECT_EQ(find_operator(kOnnxMl, "Gelu", 21), nullptr);
}

}  // namespace
}  // namespace kaon::onnx
