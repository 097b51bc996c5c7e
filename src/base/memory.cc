#include "base/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "base/fail.h"

namespace kaon {
namespace {

// Huge pages spare page faults and TLB misses, and spread evenly over the sets of L2.
constexpr std::size_t kHugePage = std::size_t{2} << 20;

bool is_huge(std::size_t bytes) { return bytes >= 2 * kHugePage; }

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (is_huge(bytes) && std::align(kHugePage, kHugePage, data, bytes) != nullptr)
    madvise(data, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

std::byte* try_allocate_aligned(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  void* data = nullptr;
  if (posix_memalign(&data, is_huge(bytes) ? kHugePage : kCacheLine, std::max(bytes, kCacheLine)) != 0)
    return nullptr;
  prefer_huge_pages(data, bytes);
  return static_cast<std::byte*>(data);
}

std::byte* allocate_aligned(std::size_t bytes) {
  std::byte* data = try_allocate_aligned(bytes);
  if (data == nullptr) fail(ErrorCode::OutOfMemory, "out of memory: cannot allocate ", bytes, " bytes");
  return data;
}

void MemoryAccount::refuse(std::size_t bytes) const {
  fail(ErrorCode::OutOfMemory, "out of memory: ", bytes, " bytes are needed, and the limit is ", limit_);
}

bool MemoryAccount::review() {
  runs_ = 0;
  ++reviews_;
  return is_wasteful(held(), used_.exchange(0));
}

void GrowingBuffer::Free::operator()(std::byte* data) const {
  std::free(data);
  if (account != nullptr) account->held_ -= capacity;
}

void GrowingBuffer::grow(std::size_t bytes) {
  data_.reset();
  // Events vary a little in size; room that is never touched costs no memory.
  const std::size_t capacity = bytes + bytes / 8 + 1;
  if (account() != nullptr) account()->check(account()->held() + capacity);
  data_ = {allocate_aligned(capacity), {account(), capacity}};
  if (account() == nullptr) return;
  account()->held_ += capacity;
  count_as_used();
}

void GrowingBuffer::count_as_used() {
  counted_at_ = account()->reviews_;
  account()->used_ += capacity();
}

std::byte* GrowingBuffer::extend(std::size_t kept, std::size_t bytes) {
  if (bytes < capacity()) return reserve(bytes);
  GrowingBuffer larger(account());
  std::copy_n(data(), kept, larger.reserve(std::max(bytes, kept + kept / 2)));
  *this = std::move(larger);
  return data();
}

}  // namespace kaon
