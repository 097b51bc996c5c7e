#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "kaon/limits.h"

namespace kaon {

// Aligned for any vector, never null, and released with std::free. Throws OutOfMemory.
std::byte* allocate_aligned(std::size_t bytes);
// The same, with null for failure.
std::byte* try_allocate_aligned(std::size_t bytes);
// For memory that is about to be filled. It has no effect on a few megabytes.
void prefer_huge_pages(void* data, std::size_t bytes);

// The buffers of one context, taken together. It holds them to a limit, and notices when they lie idle.
class MemoryAccount {
 public:
  static constexpr int kRunsPerReview = 100;

  static constexpr bool is_wasteful(std::size_t held, std::size_t used) {
    constexpr std::size_t kWorthFreeing = std::size_t{16} << 20;
    return held > 2 * used + kWorthFreeing;
  }

  explicit MemoryAccount(std::size_t limit = kDefaultMemoryLimit) : limit_(limit) {}

  std::size_t held() const { return held_.load(std::memory_order_relaxed); }
  // Throws OutOfMemory if `bytes` are over the limit.
  void check(std::size_t bytes) const {
    if (bytes > limit_) refuse(bytes);
  }
  // Counts a run. True if the last runs have left most of the memory unused, so that it should be freed.
  bool finds_waste() { return ++runs_ == kRunsPerReview && review(); }

 private:
  friend class GrowingBuffer;

  [[noreturn]] void refuse(std::size_t bytes) const;
  bool review();

  std::size_t limit_;
  std::atomic<std::size_t> held_{0};
  std::atomic<std::size_t> used_{0};  // by the runs since the last review
  int runs_ = 0;
  std::uint32_t reviews_ = 0;
};

// Memory that grows to the largest request. Its account, if it has one, must outlive it.
class GrowingBuffer {
 public:
  GrowingBuffer() = default;
  explicit GrowingBuffer(MemoryAccount* account) : data_(nullptr, {account, 0}) {}

  // The contents are lost if it grows.
  std::byte* reserve(std::size_t bytes) {
    if (bytes >= capacity()) grow(bytes);
    if (account() != nullptr && counted_at_ != account()->reviews_ && bytes >= capacity() / 4)
      count_as_used();
    return data_.get();
  }
  // Keeps the first `kept` bytes.
  std::byte* extend(std::size_t kept, std::size_t bytes);
  void release() { *this = GrowingBuffer(account()); }

  std::byte* data() const { return data_.get(); }
  std::size_t capacity() const { return data_ ? data_.get_deleter().capacity : 0; }
  bool contains(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(data()) < capacity();
  }

 private:
  struct Free {
    void operator()(std::byte* data) const;

    MemoryAccount* account;
    std::size_t capacity;
  };

  MemoryAccount* account() const { return data_.get_deleter().account; }
  void grow(std::size_t bytes);
  void count_as_used();

  std::unique_ptr<std::byte, Free> data_{nullptr, {nullptr, 0}};
  std::uint32_t counted_at_ = 0;
};

}  // namespace kaon
