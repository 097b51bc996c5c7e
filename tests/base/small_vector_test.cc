#include "base/small_vector.h"

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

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

TEST(SmallVector, IsEditedAsAVectorIs) {
  const Words more = words(3);
  for (std::size_t size = 1; size < 6; ++size) {
    for (std::size_t at = 0; at <= size; ++at) {
      const auto edited = [&](auto list) {
        list.push_back(list[0]);
        list.insert(list.begin() + at, list.back());
        list.insert(list.begin() + at, more.begin(), more.end());
        list.insert(list.begin() + at, 2, list[1]);
        list.erase(list.begin() + at, list.begin() + at);
        list.erase(list.begin() + at + 1, list.begin() + at + 3);
        list.erase(list.begin() + at);
        list.resize(list.size() + 2);
        list.pop_back();
        erase_if(list, [](const std::string& word) { return word.size() == 31; });
        return std::vector(list.begin(), list.end());
      };
      const Words given = words(size);
      EXPECT_EQ(edited(given), edited(std::vector(given.begin(), given.end())));
    }
  }
}

}  // namespace
}  // namespace kaon
