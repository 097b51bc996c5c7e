#include "gpu/channel.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/fail.h"

namespace kaon::gpu {
namespace {

constexpr int kCopyThreads = 256;
constexpr std::size_t kCopyPiece = 16;
constexpr std::size_t kStatusBytes = 3 * sizeof(std::int64_t);

const Kernel& load_copier(Device& device, const KernelCache& cache) {
  Kernel& copier = device.kernel(
      {.name = "copy",
       .threads = kCopyThreads,
       .argument_count = 3,
       .body =
           text("#define TARGET arguments[0]\n#define SOURCE arguments[1]\n#define BYTES i64(arguments[2])\n",
                kernel_file("copy.kernel"))});
  cache.load(device, copier);
  return copier;
}

}  // namespace

Channel::Channel(Device& device, const KernelCache& cache, std::optional<void*> stream)
    : device_(device),
      copier_(load_copier(device, cache)),
      stream_(device.open_stream(stream)),
      own_scratch_(device, *stream_, Device::Place::Device),
      staging_(device, *stream_, Device::Place::Host),
      status_(device.allocate(kStatusBytes, Device::Place::Host)) {
  std::memset(status_->host, 0, kStatusBytes);
}

void Channel::drain() noexcept {
  try {
    stream_->wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a device that has failed runs nothing any more
  }
}

void Channel::forget_commands() {
  commands_.kernels.clear();
  commands_.groups.clear();
  commands_.arguments.clear();
}

void Channel::drop_unsent() {
  forget_commands();
  downloads_.clear();
}

void Channel::begin_run(const Scratch* scratch) {
  drop_unsent();
  scratch_ = scratch;
  traffic_ = {};
  launch_times_.clear();
}

void Channel::reuse_scratch() {
  own_scratch_.take_back();
  scratch_used_ = 0;
  ++scratch_turn_;
}

void Channel::review_memory() {
  own_scratch_.review();
  staging_.review();
}

void Channel::free_memory() {
  own_scratch_.free_blocks();
  staging_.free_blocks();
}

Address Channel::take_scratch(std::size_t bytes) {
  if (bytes == 0) return status();  // any address will do but null
  const bool has_block = scratch_ != nullptr && scratch_->block != nullptr;
  if (!has_block && (scratch_ == nullptr || !scratch_->allocate)) return own_scratch_.take(bytes).address;

  bytes = aligned(bytes);
  Address address = address_of(scratch_->block) + scratch_used_;
  if (has_block && bytes <= scratch_->bytes - scratch_used_) {
    scratch_used_ += bytes;
  } else if (scratch_->allocate) {
    address = address_of(scratch_->allocate(bytes));
    if (address == 0)
      fail(ErrorCode::OutOfMemory, "the host's allocator has no ", bytes, " bytes of scratch memory");
  } else {
    invalid_argument("the scratch block has ", scratch_->bytes, " bytes, and the run needs at least ",
                     scratch_used_ + bytes);
  }
  if (address % kCopyPiece != 0)
    invalid_argument("the scratch memory is not aligned to ", kCopyPiece, " bytes");
  return address;
}

std::vector<std::uint64_t>& Channel::launch(const Kernel& kernel, std::int64_t groups) {
  commands_.kernels.push_back(&kernel);
  commands_.groups.push_back(static_cast<std::uint32_t>(groups));
  return commands_.arguments;
}

void Channel::copy(Address target, Address source, std::size_t bytes) {
  constexpr std::size_t kPerGroup = kCopyThreads * kCopyPiece;
  if (bytes == 0) return;
  const auto groups = static_cast<std::int64_t>((target % kCopyPiece + bytes + kPerGroup - 1) / kPerGroup);
  std::vector<std::uint64_t>& arguments = launch(copier_, groups);
  arguments.insert(arguments.end(), {target, source, bytes});
}

Pool::Piece Channel::stage(Address beside, std::size_t bytes) {
  const std::size_t shift = beside % kCopyPiece;
  const Pool::Piece piece = staging_.take(shift + bytes);
  return {piece.address + shift, piece.host + shift};
}

void Channel::upload(Address target, const void* source, std::size_t bytes) {
  if (bytes == 0) return;
  const Pool::Piece staged = stage(target, bytes);
  std::memcpy(staged.host, source, bytes);
  copy(target, staged.address, bytes);
  traffic_.to_device += bytes;
}

void Channel::download(void* target, Address source, std::size_t bytes) {
  if (bytes == 0) return;
  const Pool::Piece staged = stage(source, bytes);
  copy(staged.address, source, bytes);
  downloads_.push_back({target, staged.host, bytes});
  traffic_.from_device += bytes;
}

// Only the device's intervals are known, so they are placed to end as the wait does.
void Channel::run_timed() {
  const std::vector<double> ends = stream_->run_timed(commands_);
  const Ticks now = read_ticks();
  const auto at = [&](double seconds) {
    return now - static_cast<Ticks>((ends.back() - seconds) / seconds_per_tick());
  };
  for (std::size_t i = 0; i < ends.size(); ++i)
    launch_times_.emplace_back(at(i == 0 ? 0 : ends[i - 1]), at(ends[i]));
}

void Channel::submit() {
  if (!commands_.kernels.empty()) is_timed_ ? run_timed() : stream_->submit(commands_);
  forget_commands();
}

void Channel::wait() {
  submit();
  stream_->wait();
  for (const Download& download : downloads_) std::memcpy(download.target, download.staged, download.bytes);
  downloads_.clear();
  staging_.take_back();
  report_failure();
}

std::function<void()> Channel::mark() {
  return [this, wait_for_stream = stream_->mark()] {
    wait_for_stream();
    report_failure();
  };
}

void Channel::report_failure() const {
  auto* words = reinterpret_cast<std::int64_t*>(status_->host);
  const auto step = static_cast<std::size_t>(std::atomic_ref(words[0]).exchange(0));
  if (step == 0) return;
  invalid_argument(device_.origin_of(step), "index ", words[1], " is out of range for an axis of size ",
                   words[2]);
}

Address Lease::reserve(Channel& channel, std::size_t bytes, std::size_t kept) {
  const bool is_held = scratch_turn_ == channel.scratch_turn();
  if (is_held && bytes <= bytes_) return address_;
  const std::size_t size = is_held ? std::max(bytes, 2 * bytes_) : bytes;
  const Address address = channel.take_scratch(size);
  channel.copy(address, address_, kept);
  bytes_ = size;
  scratch_turn_ = channel.scratch_turn();
  return address_ = address;
}

}  // namespace kaon::gpu
