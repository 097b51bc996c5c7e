#include "cpu/crew.h"

#include <algorithm>
#include <utility>

#include "base/cancellation.h"
#include "cpu/meter.h"
#include "cpu/tiles.h"
#include "plan/cost.h"

namespace kaon::cpu {

using kernels::divide_up;
using kernels::round_up;

namespace {

std::optional<double> fixed_cycles_of(const plan::Step& step, const plan::ShapeProgram& program) {
  const auto is_fixed = [&](Register size) { return program.constant(size).has_value(); };
  for (const plan::Operand& operand : step.operands) {
    if (!std::ranges::all_of(operand.shape, is_fixed)) return std::nullopt;
  }
  return plan::cycles_per_row(step, program.initial_registers().data());
}

}  // namespace

Crew::Crew(const Executable& executable, Frame& frame, Threads threads)
    : frame_(frame),
      threads_(std::move(threads)),
      turns_(threads_.count > 1 ? executable.max_group_size : 0) {
  frame.threads = &threads_;
  for (int i = 0; i < threads_.count; ++i) workers_.emplace_back(executable, frame);
  if (threads_.count == 1) return;
  for (const std::vector<Executable::Group>& stage : executable.stages) {
    for (const Executable::Group& group : stage) {
      for (const Executable::Step& step : group.steps)
        fixed_cycles_.push_back(fixed_cycles_of(*step.planned, executable.plan.program));
    }
  }
}

void Crew::reserve_tiles(std::size_t bytes) {
  for (Worker& worker : workers_) worker.reserve_tile(bytes);
}

void Crew::time_with(Meter& meter) {
  for (std::size_t i = 0; i < workers_.size(); ++i) workers_[i].time_with(meter.timer(i));
}

void Crew::run(const Executable::Group& group, FloatControl& control) {
  const std::int64_t rows = frame_.registers[group.rows];
  std::int64_t tile = frame_.registers[group.tile_rows];
  const std::int64_t pieces = threads_.count > 1 && rows > 1 ? pieces_for(group, rows) : 1;
  if (pieces > 1) {
    const std::int64_t count = round_up(std::max(pieces, divide_up(rows, tile)), threads_.count);
    const std::int64_t even = divide_up(rows, count);
    run_shared(group, rows, even < group.row_unit ? even : round_up(even, group.row_unit));
    return;
  }
  tile = even_tile(rows, tile, group.row_unit);
  for (std::int64_t row = 0; row < rows; row += tile) {
    workers_.front().run_tile(group, row, std::min(tile, rows - row), control, nullptr);
  }
}

std::int64_t Crew::pieces_for(const Executable::Group& group, std::int64_t rows) const {
  // In cycles. Waking a thread and moving data to its cache must be repaid; long pieces would end far apart.
  constexpr double kWorthSharing = 100e3, kLongPiece = 4e6;
  constexpr std::int64_t kRowsWorthSetUp = 512;
  double shared = 0, in_turn = 0;
  std::size_t number = group.first_step;
  for (const Executable::Step& step : group.steps) {
    const std::optional<double> fixed = fixed_cycles_[number++];
    const double cycles = fixed ? *fixed : plan::cycles_per_row(*step.planned, frame_.registers.data());
    (step.in_order ? in_turn : shared) += cycles * static_cast<double>(rows * step.rows_per_group_row);
  }
  if (shared < kWorthSharing || shared < in_turn) return 1;
  const double most = static_cast<double>(divide_up(rows, kRowsWorthSetUp));
  return std::max<std::int64_t>(2, static_cast<std::int64_t>(std::min(shared / kLongPiece, most)));
}

void Crew::run_shared(const Executable::Group& group, std::int64_t rows, std::int64_t tile) {
  group_ = &group;
  rows_ = rows;
  tile_ = tile;
  next_row_ = 0;
  turns_.reset(group.steps.size());
  const auto count = static_cast<int>(std::min<std::int64_t>(threads_.count, divide_up(rows, tile)));
  threads_.parallel_for(count, [this](int index) { take_tiles(workers_[index]); });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  if (next_row_ < rows) report_skipped_tasks();
}

void Crew::take_tiles(Worker& worker) noexcept {
  FloatControl control;
  for (std::int64_t row = next_row_.fetch_add(tile_); row < rows_ && !turns_.follows_failure(row);
       row = next_row_.fetch_add(tile_)) {
    try {
      worker.run_tile(*group_, row, std::min(tile_, rows_ - row), control, &turns_);
    } catch (...) {
      // The first tile's error wins, as on one thread.
      const std::lock_guard lock(error_mutex_);
      if (turns_.follows_failure(row)) return;
      turns_.fail_at(row);
      error_ = std::current_exception();
    }
  }
}

}  // namespace kaon::cpu
