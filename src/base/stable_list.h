#pragma once

#include <cstddef>
#include <ranges>
#include <utility>
#include <vector>

namespace kaon {

// Elements that keep their addresses. A std::deque would allocate each by itself, as nodes are large.
template <class T>
class StableList {
 public:
  std::size_t size() const { return size_; }
  T& operator[](std::size_t index) { return blocks_[index / kBlock][index % kBlock]; }
  auto all() const { return std::views::join(blocks_); }

  template <class... Fields>
  T& add(Fields&&... fields) {
    if (size_ == blocks_.size() * kBlock) blocks_.emplace_back();
    blocks_.back().reserve(kBlock);
    T& added = blocks_.back().emplace_back(std::forward<Fields>(fields)...);
    ++size_;
    return added;
  }

 private:
  static constexpr std::size_t kBlock = 16;

  std::vector<std::vector<T>> blocks_;
  std::size_t size_ = 0;
};

}  // namespace kaon
