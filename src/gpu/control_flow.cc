// If and Loop. Their bodies and their values stay on the device, and the host waits only for each condition.
#include <algorithm>
#include <array>

#include "base/cancellation.h"
#include "base/fail.h"
#include "cpu/appended_shape.h"
#include "gpu/execution.h"

namespace kaon::gpu {
namespace {

namespace op = graph::op;

std::size_t bytes_of(DataType type, const Shape& shape) {
  return TensorView(type, nullptr, shape).byte_size();
}

class Body {
 public:
  Body(const op::Body& source, const Executable& executable, const Execution& outer)
      : source_(source),
        outer_(outer),
        execution_(executable, outer.surroundings()),
        inputs_(executable.plan.inputs.size()) {
    for (const TensorView& input : inputs_) addresses_.push_back(&input);
  }

  // Takes the outer sizes, and the captured values, which start at operand `first_capture` of the step.
  void enter(const plan::Step& step, std::size_t first_capture) {
    if (source_.failure) throw Error(*source_.failure);
    execution_.inherit(outer_);
    for (TensorView& input : std::span(inputs_).last(source_.captures))
      input = outer_.tensor_of(step.operands[first_capture++]);
  }
  TensorView& argument(std::size_t index) { return inputs_[index]; }
  void run(OutputAllocator& outputs) { execution_.run(addresses_, outputs); }

 private:
  const op::Body& source_;
  const Execution& outer_;
  Execution execution_;
  std::vector<TensorView> inputs_;
  std::vector<const TensorView*> addresses_;
};

// Gives a step's results their memory, and then the plan their sizes.
class Results final : public OutputAllocator {
 public:
  Results(const plan::Step& step, Execution& outer)
      : step_(step), outer_(outer), shapes_(step.result_spaces.size()) {}

  void* allocate(std::size_t index, DataType type, const Shape& shape) override {
    shapes_[index] = shape;
    return pointer_to(outer_.place_result(step_.result_spaces[index], bytes_of(type, shape)));
  }

  void send_sizes() {
    sizes_.clear();
    for (const Shape& shape : shapes_) sizes_.insert(sizes_.end(), shape.begin(), shape.end());
    outer_.surroundings().channel.upload(address_of(outer_.tensor_of(step_.operands.back()).data()),
                                         sizes_.data(), sizes_.size() * sizeof(std::int64_t));
  }

 private:
  const plan::Step& step_;
  Execution& outer_;
  std::vector<Shape> shapes_;
  std::vector<std::int64_t> sizes_;
};

class IfState final : public CallState {
 public:
  IfState(const op::If& choice, const Executable::Call& call, Execution& outer)
      : op_(choice),
        step_(*call.step),
        outer_(outer),
        if_true_(choice.branches[0], *call.bodies[0], outer),
        if_false_(choice.branches[1], *call.bodies[1], outer),
        results_(step_, outer) {}

  void run() override {
    Channel& channel = outer_.surroundings().channel;
    channel.download(&condition_, address_of(outer_.tensor_of(step_.operands[0]).data()), 1);
    channel.wait();
    Body& branch = condition_ != 0 ? if_true_ : if_false_;
    branch.enter(step_, 1 + (condition_ != 0 ? 0 : op_.branches[0].captures));
    branch.run(results_);
    results_.send_sizes();
  }

 private:
  const op::If& op_;
  const plan::Step& step_;
  Execution& outer_;
  Body if_true_;
  Body if_false_;
  Results results_;
  std::uint8_t condition_ = 0;
};

// One result of a loop. Iterations write in turns, since each reads what the one before it wrote.
struct Tally {
  TensorView value;
  TensorView received;
  std::array<Lease, 2> turns;
  Lease whole;

  void append(Channel& channel, const TensorView& part, std::size_t bytes_so_far, const Shape& shape) {
    const Address start = whole.reserve(channel, bytes_so_far + part.byte_size(), bytes_so_far);
    channel.copy(start + bytes_so_far, address_of(part.data()), part.byte_size());
    value = {part.type(), pointer_to(start), shape};
  }
};

class LoopState final : public CallState, OutputAllocator {
 public:
  LoopState(const op::Loop& loop, const Executable::Call& call, Execution& outer)
      : op_(loop),
        step_(*call.step),
        outer_(outer),
        channel_(outer.surroundings().channel),
        body_(loop.body, *call.bodies[0], outer),
        results_(step_, outer),
        tallies_(loop.results.size()) {}

  void run() override {
    for (std::size_t i = 0; i < tallies_.size(); ++i) start(i);
    channel_.download(&trips_, address_of(outer_.tensor_of(step_.operands[0]).data()), sizeof trips_);
    Address condition = address_of(outer_.tensor_of(step_.operands[1]).data());
    for (iteration_ = 0; goes_on(condition); ++iteration_) {
      iterate();
      condition = controls() + sizeof iteration_;
    }
    for (std::size_t i = 0; i < tallies_.size(); ++i) {
      const TensorView& value = tallies_[i].value;
      channel_.copy(address_of(results_.allocate(i, value.type(), value.shape())), address_of(value.data()),
                    value.byte_size());
    }
    results_.send_sizes();
  }

 private:
  static constexpr std::size_t kFirstCarried = 2;  // after the trip count and the condition

  // The iteration's number, and then the condition that it gives.
  Address controls() { return controls_.reserve(channel_, sizeof iteration_ + 1); }

  void start(std::size_t index) {
    static constexpr std::array<std::int64_t, Shape::kMaxRank> kZeros{};
    const auto [type, rank] = op_.results[index];
    const TensorView initial = static_cast<int>(index) < op_.carried
                                   ? outer_.tensor_of(step_.operands[kFirstCarried + index])
                                   : TensorView(type, nullptr, Shape(std::span(kZeros).first(rank)));
    tallies_[index].value = initial;
    if (op_.appends[index]) tallies_[index].append(channel_, initial, 0, initial.shape());
  }

  bool goes_on(Address condition) {
    channel_.download(&condition_, condition, 1);
    channel_.wait();
    return condition_ != 0 && iteration_ < trips_;
  }

  void iterate() {
    const std::atomic<bool>* cancelled = outer_.surroundings().cancelled;
    stop_if_asked(cancelled != nullptr && *cancelled);
    body_.enter(step_, kFirstCarried + op_.carried);
    channel_.upload(controls(), &iteration_, sizeof iteration_);
    body_.argument(0) = {DataType::Int64, pointer_to(controls()), Shape()};
    for (int i = 0; i < op_.carried; ++i) body_.argument(1 + i) = tallies_[i].value;
    body_.run(*this);
    for (std::size_t i = 0; i < tallies_.size(); ++i) {
      Tally& tally = tallies_[i];
      if (op_.appends[i]) {
        tally.append(channel_, tally.received, tally.value.byte_size(),
                     cpu::appended_shape(tally.value.shape(), tally.received.shape()));
      } else {
        tally.value = tally.received;
      }
    }
  }

  void* allocate(std::size_t output, DataType type, const Shape& shape) override {
    if (output == 0) return pointer_to(controls() + sizeof iteration_);
    Tally& tally = tallies_[output - 1];
    void* data = pointer_to(tally.turns[iteration_ % 2].reserve(channel_, bytes_of(type, shape)));
    tally.received = {type, data, shape};
    return data;
  }

  const op::Loop& op_;
  const plan::Step& step_;
  Execution& outer_;
  Channel& channel_;
  Body body_;
  Results results_;
  std::vector<Tally> tallies_;
  Lease controls_;
  std::int64_t trips_ = 0;
  std::int64_t iteration_ = 0;
  std::uint8_t condition_ = 0;
};

}  // namespace

std::unique_ptr<CallState> make_call_state(const Executable::Call& call, Execution& outer) {
  if (const auto* choice = std::get_if<op::If>(&call.step->op))
    return std::make_unique<IfState>(*choice, call, outer);
  return std::make_unique<LoopState>(std::get<op::Loop>(call.step->op), call, outer);
}

}  // namespace kaon::gpu
