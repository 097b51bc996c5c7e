#include "gpu/pool.h"

#include <algorithm>
#include <utility>

#include "base/memory.h"

namespace kaon::gpu {

Pool::Piece Pool::take(std::size_t bytes) {
  constexpr std::size_t kLeastBlock = 1 << 20;
  bytes = aligned(bytes);
  if (used_ > 0 && used_ + bytes > blocks_[current_]->bytes) {
    ++current_;
    used_ = 0;
  }
  if (current_ == blocks_.size()) blocks_.emplace_back();
  std::unique_ptr<Memory>& block = blocks_[current_];
  if (block && block->bytes < bytes) {
    stream_.wait();
    block.reset();
  }
  // Events vary a little in size.
  if (!block) block = device_.allocate(std::max(kLeastBlock, aligned(bytes + bytes / 8)), place_);
  const Piece piece{block->address + used_, block->host == nullptr ? nullptr : block->host + used_};
  used_ += bytes;
  taken_ += bytes;
  most_taken_ = std::max(most_taken_, taken_);
  return piece;
}

void Pool::review() {
  if (++runs_ < MemoryAccount::kRunsPerReview) return;
  runs_ = 0;
  if (MemoryAccount::is_wasteful(bytes(), std::exchange(most_taken_, 0))) free_blocks();
}

void Pool::free_blocks() {
  take_back();
  blocks_.clear();
}

std::size_t Pool::bytes() const {
  std::size_t total = 0;
  for (const std::unique_ptr<Memory>& block : blocks_) total += block ? block->bytes : 0;
  return total;
}

}  // namespace kaon::gpu
