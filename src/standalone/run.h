// The memory and the sizes of one call of a generated program, on one thread.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "base/float_control.h"
#include "cpu/nested_rows.h"
#include "cpu/tiles.h"
#include "kaon/standalone.h"
#include "plan/size_arithmetic.h"
#include "standalone/program.h"

namespace kaon::standalone {

class Profiler;

// A group's rows, one tile after another.
class Tile {
 public:
  Tile(std::int64_t group_rows, std::int64_t most, std::int64_t unit)
      : rows(plan::sizes::min(group_rows, cpu::even_tile(group_rows, most, unit))), end_(group_rows) {}

  void advance() {
    first += rows;
    rows = plan::sizes::min(rows, end_ - first);
  }

  std::int64_t first = 0;
  std::int64_t rows;

 private:
  std::int64_t end_;
};

class Run final : public cpu::ProgramRun {
 public:
  // A body has `outer`, and no profiler: it reports through the run around it.
  Run(const Program& program, MemoryAccount* outer, const Profiler* profiler = nullptr);
  ~Run() override;

  // For Session::infer: bind each input, execute, and take each result.
  template <class T>
  void bind(std::size_t input, std::span<const T> elements, std::initializer_list<std::int64_t> shape) {
    bind(input, elements.data(), elements.size(), shape);
  }
  void execute(OutputAllocator* outputs = nullptr);
  template <class T, std::size_t kRank>
  Output<T, kRank> result(int output_space, const std::array<std::int64_t, kRank>& shape) const {
    std::size_t count = 1;
    for (const std::int64_t size : shape) count *= static_cast<std::size_t>(size);
    return {{reinterpret_cast<const T*>(space(output_space)), count}, shape};
  }

  // For Model::run, which counts the inputs.
  std::span<const TensorView> run(std::span<const TensorView> inputs);

  std::size_t scratch_bytes() const { return account_.held(); }

  // For the routine of an If or a Loop.
  void inherit(const cpu::Frame& outer) override;
  void run(std::span<const TensorView* const> inputs, OutputAllocator& outputs) override;

  // For Program::execute.
  std::int64_t* registers() { return frame_.registers.data(); }
  std::byte* space(int index) const { return frame_.spaces[index]; }
  std::byte* reserve(int index, std::int64_t bytes) {
    return frame_.spaces[index] = frame_.memory[index].reserve(static_cast<std::size_t>(bytes));
  }
  void allocate_output(std::size_t output);
  // The operands are those of the step's row `first`; or of its row 0, if it has several batch axes.
  void operator()(const Step& step, std::int64_t first, std::int64_t rows,
                  std::initializer_list<cpu::Cursor> operands) {
    control_->flush_subnormals(step.flushes_subnormals);
    block_.rows = rows;
    block_.operands = operands.begin();
    block_.first_row = first;
    step_ = &step;
    if (step.is_nested) {
      nested_.run(step.planned, *step.routine, block_);
    } else {
      step.routine->run(block_);
    }
    step_ = nullptr;
  }
  // Before a formula that is computed in place of a step.
  void keep_subnormals() { control_->flush_subnormals(false); }

 private:
  friend class Stopwatch;

  void bind(std::size_t input, const void* data, std::size_t count,
            std::initializer_list<std::int64_t> shape);
  void bind(std::size_t input, const TensorView& tensor);
  bool holds_an_input(const GrowingBuffer& memory) const;
  void free_memory();

  const Program& program_;
  MemoryAccount account_;  // a body's stays empty
  cpu::Frame frame_;
  cpu::NestedRows nested_;
  GrowingBuffer scratch_;
  std::vector<GrowingBuffer> spare_outputs_;
  std::vector<TensorView> views_;
  const Profiler* profiler_;
  std::unique_ptr<cpu::StepState> timing_;
  cpu::Meter* outer_meter_ = nullptr;
  // Of the call in progress.
  OutputAllocator* outputs_ = nullptr;
  FloatControl* control_ = nullptr;
  const Step* step_ = nullptr;  // for an error to name
  cpu::Block block_{0, nullptr, frame_.registers.data(), scratch_, frame_};
};

}  // namespace kaon::standalone
