// A stream, with the launches that wait to go on it and the memory that they use.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "base/ticks.h"
#include "gpu/kernel_cache.h"
#include "gpu/pool.h"
#include "kaon/lane.h"

namespace kaon::gpu {

class Channel {
 public:
  Channel(Device& device, const KernelCache& cache, std::optional<void*> stream = std::nullopt);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { drain(); }

  // What a failed run left behind.
  void drop_unsent();
  // Does that, and starts the counts again. `scratch` lasts for the run.
  void begin_run(const Scratch* scratch = nullptr);
  // Takes back all the scratch memory, and so ends each Lease.
  void reuse_scratch();
  std::uint64_t scratch_turn() const { return scratch_turn_; }
  Address take_scratch(std::size_t bytes);
  // These two are for a channel with nothing in flight. The first counts a run, and frees the memory if the
  // last runs have left most of it unused.
  void review_memory();
  void free_memory();

  // The caller adds the kernel's arguments to what this returns.
  std::vector<std::uint64_t>& launch(const Kernel& kernel, std::int64_t groups);
  // Quickest if the two lie alike within 16 bytes.
  void copy(Address target, Address source, std::size_t bytes);
  // `source` is read at once. `target` of a download is written by the next wait.
  void upload(Address target, const void* source, std::size_t bytes);
  void download(void* target, Address source, std::size_t bytes);

  void submit();
  // Submits first. Throws if a kernel has met a bad index.
  void wait();
  // Waits only for what has been submitted, and reports nothing.
  void drain() noexcept;
  // A function for another thread, which waits in the same way for what has been submitted.
  std::function<void()> mark();

  // From now on each submission is timed, and waits.
  void time_launches() { is_timed_ = true; }
  // The start and the end of each launch of this run that has been submitted.
  const std::vector<std::pair<Ticks, Ticks>>& launch_times() const { return launch_times_; }
  // With those that have not.
  std::size_t launch_count() const { return launch_times_.size() + commands_.kernels.size(); }

  Address status() const { return status_->address; }
  Traffic traffic() const { return traffic_; }
  std::size_t scratch_bytes() const { return own_scratch_.bytes(); }

 private:
  struct Download {
    void* target;
    const std::byte* staged;
    std::size_t bytes;
  };

  Pool::Piece stage(Address beside, std::size_t bytes);
  void run_timed();
  void forget_commands();
  void report_failure() const;

  Device& device_;
  const Kernel& copier_;
  std::unique_ptr<Stream> stream_;
  Pool own_scratch_;
  Pool staging_;
  std::unique_ptr<Memory> status_;  // a step's number from 1, an index, and the size that it missed
  Commands commands_;
  bool is_timed_ = false;
  std::vector<std::pair<Ticks, Ticks>> launch_times_;
  std::vector<Download> downloads_;
  const Scratch* scratch_ = nullptr;
  std::size_t scratch_used_ = 0;
  std::uint64_t scratch_turn_ = 0;
  Traffic traffic_;
};

// Scratch memory that one user asks for again and again within a run, as the body of a loop does.
class Lease {
 public:
  // Keeps the first `kept` bytes.
  Address reserve(Channel& channel, std::size_t bytes, std::size_t kept = 0);

 private:
  Address address_ = 0;
  std::size_t bytes_ = 0;
  std::uint64_t scratch_turn_ = 0;
};

}  // namespace kaon::gpu
