// The timing in a model generated with a profile. Other generated code neither includes nor links it.
#pragma once

#include <initializer_list>

#include "cpu/meter.h"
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

  // A row for each step of the program, and then of its bodies.
  Profiler(const Program& program, std::initializer_list<Row> steps);

  Profile read() const;
  Ledger& ledger() const { return ledger_; }

 private:
  kernels::Isa isa_;
  mutable Ledger ledger_;
};

// Times one execution of a program. One that fails is forgotten.
class Stopwatch {
 public:
  // A body has no profiler: it reports through the run around it.
  Stopwatch(Run& run, std::size_t first_step, const Profiler* profiler);

  void start() { timer_->start(); }
  void lap(std::size_t step) { timer_->lap(step); }
  void finish();

 private:
  struct State;

  Run& run_;
  const Profiler* profiler_;
  cpu::StepTimer* timer_;
  Ticks start_;
};

}  // namespace kaon::standalone
