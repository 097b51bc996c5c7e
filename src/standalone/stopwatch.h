// The timing in a model generated with a profile. Other generated code neither includes nor links it.
#pragma once

#include <exception>
#include <initializer_list>
#include <memory>

#include "cpu/meter.h"
#include "standalone/model.h"
#include "standalone/run.h"

namespace kaon::standalone {

// The statistics of all threads.
class Profiler {
 public:
  struct Node {
    const char* op_type;
    const char* name;
    const char* output;
    std::int64_t position;
  };

  struct Row {
    const char* operation;
    std::size_t group;
    std::initializer_list<Node> nodes;
  };

  // A row for each step of each program, with those of its bodies after it.
  static std::shared_ptr<const Profiler> of(std::initializer_list<Row> steps);

  Profile read(kernels::Isa isa) const;
  Ledger& ledger() const { return ledger_; }

 private:
  mutable Ledger ledger_;
};

// Times a call of the session. One that fails is forgotten.
class CallWatch {
 public:
  explicit CallWatch(const Model& model) : ledger_(model.profiler()->ledger()) {}
  CallWatch(const CallWatch&) = delete;
  CallWatch& operator=(const CallWatch&) = delete;
  ~CallWatch();

 private:
  Ledger& ledger_;
  int exceptions_ = std::uncaught_exceptions();
  Ticks start_ = read_ticks();
};

// Times one execution of a program. One that fails is forgotten.
class Stopwatch {
 public:
  Stopwatch(Run& run, std::size_t first_step);

  void start() { timer_->start(); }
  void lap(std::size_t step) { timer_->lap(step); }
  void finish();

 private:
  struct State;

  Run& run_;
  cpu::StepTimer* timer_;
};

}  // namespace kaon::standalone
