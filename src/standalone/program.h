// A generated plan derives from Program. Its members describe the steps, which become the same routines as
// in a session, and its `execute` works out the sizes and calls them.
#pragma once

#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "cpu/program.h"
#include "standalone/description.h"
#include "standalone/weights.h"

namespace kaon::standalone {

class Run;

struct Step {
  plan::Step planned;  // without addresses, which the call gives
  cpu::RoutinePointer routine;
  bool flushes_subnormals;
  bool is_nested;  // it has several batch axes
};

class Program : public cpu::Program {
 public:
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() override;

  std::size_t input_count() const final { return inputs_.size(); }
  std::unique_ptr<cpu::ProgramRun> start(const cpu::Frame& outer) const final;
  // The inputs are bound.
  virtual void execute(Run& run) const = 0;

 protected:
  using Bodies = std::initializer_list<std::shared_ptr<const cpu::Program>>;

  // The bytes of a tensor, as a list of whatever an attribute holds.
  struct Elements {
    const Tensor& bytes;

    template <class T>
    operator std::vector<T>() const {  // NOLINT(google-explicit-constructor)
      std::vector<T> elements(bytes.byte_size() / sizeof(T));
      std::memcpy(elements.data(), bytes.data(), bytes.byte_size());
      return elements;
    }
  };

  Program(const std::shared_ptr<Weights>& weights, const ProgramDescription& description);

  // One copy for each kind of operation keeps the generated constructor small.
  template <class Op>
  [[gnu::noinline]] const Step& step(const Op& op, const StepDescription& description, Bodies bodies = {}) {
    return add_step(op, description, bodies);
  }
  template <class Body>
  std::shared_ptr<const cpu::Program> body() const {
    return std::make_shared<const Body>(weights_);
  }
  const graph::TensorPointer& tensor(int index) const { return weights_->tensor(index); }
  Elements elements(int index) const { return {*tensor(index)}; }

 private:
  friend class Run;
  friend class Stopwatch;

  const Step& add_step(const graph::Op& op, const StepDescription& description, Bodies bodies);
  plan::Registers registers_of(Sizes sizes);

  std::shared_ptr<Weights> weights_;
  plan::RegisterTable registers_;
  std::map<std::int64_t, plan::Register> constant_registers_;
  plan::Register zero_;
  int inherited_symbols_;
  std::vector<graph::TensorPointer> constants_;  // by space
  std::vector<plan::Port> inputs_;
  std::vector<plan::Port> outputs_;
  std::deque<Step> steps_;
  std::size_t max_operands_ = 0;
  std::size_t max_batch_rank_ = 0;
};

}  // namespace kaon::standalone
