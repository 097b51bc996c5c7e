#include "base/memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/fail.h"

namespace kaon {

std::byte* try_allocate_aligned(std::size_t bytes) {
  // Huge pages spare page faults and TLB misses, and spread evenly over the sets of L2.
  constexpr std::size_t kHugePage = std::size_t{2} << 20, kCacheLine = 64;
  const bool huge = bytes >= 2 * kHugePage;
  void* data = nullptr;
  if (posix_memalign(&data, huge ? kHugePage : kCacheLine, std::max(bytes, kCacheLine)) != 0) return nullptr;
#ifdef MADV_HUGEPAGE
  if (huge) madvise(data, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
  return static_cast<std::byte*>(data);
}

std::byte* allocate_aligned(std::size_t bytes) {
  std::byte* data = try_allocate_aligned(bytes);
  if (data == nullptr) fail(ErrorCode::OutOfMemory, "out of memory: cannot allocate ", bytes, " bytes");
  return data;
}

void GrowingBuffer::grow(std::size_t bytes) {
  data_.reset();
  capacity_ = 0;
  // Events vary a little in size; room that is never touched costs no memory.
  const std::size_t capacity = bytes + bytes / 8 + 1;
  data_.reset(allocate_aligned(capacity));
  capacity_ = capacity;
}

}  // namespace kaon
