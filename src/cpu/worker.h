#pragma once

#include <vector>

#include "base/float_control.h"
#include "cpu/executable.h"
#include "cpu/nested_rows.h"
#include "cpu/turns.h"

namespace kaon::cpu {

class StepTimer;

// One thread's part in a run: it turns rows of a group into blocks for the routines.
class alignas(64) Worker {
 public:
  Worker(const Executable& executable, Frame& frame);

  void reserve_tile(std::size_t bytes) { tile_ = tile_memory_.reserve(bytes); }
  void time_with(StepTimer& timer) { timer_ = &timer; }
  // At most a tile's worth of the group's rows. An error names the step's origin. `turns` is null unless
  // other threads run the other tiles.
  void run_tile(const Executable::Group& group, std::int64_t first_row, std::int64_t rows,
                FloatControl& control, Turns* turns) {
    timer_ == nullptr ? run_steps<false>(group, first_row, rows, control, turns)
                      : run_steps<true>(group, first_row, rows, control, turns);
  }

 private:
  template <bool kTimed>
  void run_steps(const Executable::Group& group, std::int64_t first_row, std::int64_t rows,
                 FloatControl& control, Turns* turns);
  [[gnu::always_inline]] inline void run_step(const Executable::Step& step, std::int64_t first_group_row,
                                              std::int64_t group_rows);

  Frame& frame_;
  StepTimer* timer_ = nullptr;
  std::byte* tile_ = nullptr;
  GrowingBuffer tile_memory_;
  GrowingBuffer scratch_;
  std::vector<Cursor> cursors_;
  NestedRows nested_;
};

}  // namespace kaon::cpu
