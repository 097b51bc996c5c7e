#include "base/small_vector.h"

#include <gmock/gmock.h>

#include <string>
#include <utility>

namespace kaon {
namespace {

using Words = SmallVector<std::string, 2>;

Words words(std::size_t count) {
  Words made;
  while (made.size() < count) made.emplace_back(30 + made.size(), 'a');
  return made;
}

TEST(SmallVector, HoldsFewElementsInsideItself) {
  const Words few = words(2);
  const auto offset = reinterpret_cast<const char*>(few.data()) - reinterpret_cast<const char*>(&few);
  EXPECT_THAT(offset, testing::AllOf(testing::Ge(0), testing::Lt(sizeof few)));
}

TEST(SmallVector, IsCopiedMovedAndSwappedAtAnySize) {
  for (std::size_t first = 0; first < 5; ++first) {
    for (std::size_t second = 0; second < 5; ++second) {
      Words a = words(first), b = words(second);
      std::swap(a, b);
      EXPECT_EQ(a, words(second));
      EXPECT_EQ(b, words(first));
      a = std::move(b);
      b = words(1);
      while (b.size() < 5) b.emplace_back(30 + b.size(), 'a');
      EXPECT_EQ(a, words(first));
      a = b;
      EXPECT_EQ(a, words(5));
    }
  }
}

}  // namespace
}  // namespace kaon
