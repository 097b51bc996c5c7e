#pragma once

#include <vector>

#include "base/float_control.h"
#include "cpu/executable.h"
#include "cpu/nested_rows.h"
#include "cpu/turns.h"

namespace kaon::cpu {

// One thread's part in a run: it turns rows of a group into blocks for the routines.
class alignas(64) Worker {
 public:
  Worker(const Executable& executable, Frame& frame);

  void reserve_tile(std::size_t bytes) { tile_ = tile_memory_.reserve(bytes); }
  // At most a tile's worth of the group's rows. An error names the step's origin. `turns` is null unless
  // other threads run the other tiles.
  void run_tile(const Executable::Group& group, std::int64_t first_row, std::int64_t rows,
                FloatControl& control, Turns* turns);
  std::size_t scratch_bytes() const { return tile_memory_.capacity() + scratch_.capacity(); }

 private:
  void run_step(const Executable::Step& step, std::int64_t first_group_row, std::int64_t group_rows);

  Frame& frame_;
  std::byte* tile_ = nullptr;
  GrowingBuffer tile_memory_;
  GrowingBuffer scratch_;
  std::vector<Cursor> cursors_;
  NestedRows nested_;
};

}  // namespace kaon::cpu
