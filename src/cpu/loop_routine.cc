#include <algorithm>
#include <array>

#include "base/cancellation.h"
#include "base/fail.h"
#include "cpu/appended_shape.h"
#include "cpu/body.h"

namespace kaon::cpu {
namespace {

constexpr std::size_t kFirstCarried = 2;  // after the trip count and the condition

// One result of a loop, as it stands between iterations.
class Tally {
 public:
  Tally(bool appends, MemoryAccount* account)
      : appends_(appends), turns_{GrowingBuffer(account), GrowingBuffer(account)}, whole_(account) {}

  const TensorView& value() const { return value_; }

  void start(const TensorView& initial) {
    value_ = initial;
    whole_bytes_ = 0;
    if (appends_) append_bytes(initial);
  }

  // Room for what the body gives. Iterations take turns, since each reads what the one before it wrote.
  void* receive(std::int64_t iteration, DataType type, const Shape& shape) {
    GrowingBuffer& turn = turns_[appends_ ? 0 : iteration % 2];
    std::byte* data = turn.reserve(static_cast<std::size_t>(shape.element_count()) * size_of(type));
    received_ = {type, data, shape};
    return data;
  }

  void advance() {
    if (!appends_) {
      value_ = received_;
      return;
    }
    const Shape shape = appended_shape(value_.shape(), received_.shape());
    append_bytes(received_);
    value_ = {received_.type(), whole_.data(), shape};
  }

 private:
  void append_bytes(const TensorView& part) {
    std::byte* whole = whole_.extend(whole_bytes_, whole_bytes_ + part.byte_size());
    std::copy_n(static_cast<const std::byte*>(part.data()), part.byte_size(), whole + whole_bytes_);
    whole_bytes_ += part.byte_size();
  }

  bool appends_;
  TensorView value_;
  TensorView received_;
  std::array<GrowingBuffer, 2> turns_;
  GrowingBuffer whole_;
  std::size_t whole_bytes_ = 0;
};

class LoopRoutine final : public Routine {
 public:
  LoopRoutine(const graph::op::Loop& op, const RoutineContext& context)
      : op_(op), step_(context.step), body_(op.body, context.bodies[0]) {}

  void run(const Block& block) const override {
    auto& state = state_of<State>(step_, block, *this);
    const auto carried = static_cast<std::size_t>(op_.carried);
    for (std::size_t i = 0; i < state.tallies.size(); ++i) {
      state.tallies[i].start(i < carried ? tensor_of(step_, block, kFirstCarried + i) : empty_result(i));
    }
    const std::int64_t trips = *block.rows_of<const std::int64_t>(0).data;
    state.goes_on = *block.rows_of<const std::uint8_t>(1).data;
    for (state.iteration = 0; state.goes_on != 0 && state.iteration < trips; ++state.iteration) {
      if (state.iteration == 0) {
        state.body.enter(step_, block, kFirstCarried + carried);
        state.body.argument(0) = {&state.iteration, Shape()};
      }
      stop_if_asked(block.frame.is_cancelled());
      for (std::size_t i = 0; i < carried; ++i) state.body.argument(1 + i) = state.tallies[i].value();
      state.body.run(state);
      for (Tally& tally : state.tallies) tally.advance();
    }
    StepResults results(op_.results, step_, block);
    for (std::size_t i = 0; i < state.tallies.size(); ++i) {
      const TensorView& value = state.tallies[i].value();
      std::copy_n(static_cast<const std::byte*>(value.data()), value.byte_size(),
                  static_cast<std::byte*>(results.allocate(i, value.type(), value.shape())));
    }
  }

 private:
  struct State final : StepState, OutputAllocator {
    State(const LoopRoutine& routine, const Frame& outer) : body(routine.body_, outer) {
      for (const bool appends : routine.op_.appends) tallies.emplace_back(appends, outer.account);
    }

    void* allocate(std::size_t output, DataType type, const Shape& shape) override {
      return output == 0 ? &goes_on : tallies[output - 1].receive(iteration, type, shape);
    }

    Body::Run body;
    std::vector<Tally> tallies;
    std::int64_t iteration = 0;
    std::uint8_t goes_on = 0;
  };

  TensorView empty_result(std::size_t index) const {
    static constexpr std::array<std::int64_t, Shape::kMaxRank> kZeros{};
    const auto [type, rank] = op_.results[index];
    return {type, nullptr, Shape(std::span(kZeros).first(rank))};
  }

  const graph::op::Loop& op_;
  const plan::Step& step_;
  Body body_;
};

}  // namespace

RoutinePointer make_routine(const graph::op::Loop& op, const RoutineContext& context) {
  return std::make_unique<LoopRoutine>(op, context);
}

}  // namespace kaon::cpu
