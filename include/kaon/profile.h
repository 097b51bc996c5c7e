// Where a model's time goes.
//
//   kaon::Session session("model.onnx", {.profile = true});
//   for (const auto& event : events) session.run(event);
//   std::cout << to_table(session.profile());
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kaon/export.h"
#include "kaon/model_node.h"

namespace kaon {

// One step of a model's plan.
struct StepInfo {
  std::size_t number = 0;          // in the order of the plan
  std::size_t group = 0;           // the number of the first step of those that run tile by tile with it
  std::string operation{};         // a core operation: "Dense"
  std::vector<ModelNode> nodes{};  // that it came from
};

// In seconds per call. The time that threads spend side by side is added up.
struct Timing {
  std::uint64_t calls = 0;
  double mean = 0;
  double error = 0;  // the standard error of the mean; 0 after one call

  double total() const { return mean * static_cast<double>(calls); }
};

// Per call. Both follow from the shapes: each element that is read or written counts once, and a product
// counts in full even where a kernel takes a shortcut.
struct Work {
  double flops = 0;
  double bytes = 0;
};

// A step in a Loop has a call for each iteration. The time of an If or a Loop leaves out that of its body.
struct StepProfile : StepInfo, Timing, Work {
  double share = 0;  // of the time of all steps
};

// The steps that came from the same types of ONNX node. The figures are per call of the model.
struct OperatorProfile : Work {
  std::string op_types;  // "Conv+Relu"
  std::size_t steps = 0;
  double seconds = 0;
  double share = 0;
};

// A step on one tile, or a whole call. Times are in seconds from the start of the first span.
struct Span {
  std::optional<std::size_t> step;
  int thread = 0;
  double start = 0;
  double duration = 0;
};

// Where a call keeps the tensors that pass from one group of steps to another.
struct MemoryPlan {
  struct Buffer {
    std::size_t offset;
    std::size_t bytes;
    // The numbers of the step that first writes it, and of the last that reads it.
    std::size_t first_step;
    std::size_t last_step;
  };

  std::vector<Buffer> buffers;
  std::size_t arena_bytes = 0;
  std::size_t tile_bytes = 0;  // for each thread, to hold what passes within a group
};

// Covers the calls that have ended without an error, on all threads and contexts of a session.
struct Profile {
  std::string device;
  std::string isa;
  Timing call;
  // Both lists have the slowest first. A step that never ran is left out.
  std::vector<StepProfile> steps;
  std::vector<OperatorProfile> operators;
  double step_seconds = 0;  // all steps together, per call of the model
  std::vector<Span> timeline;
  MemoryPlan memory;  // of the call that needed most
};

// The whole call, then at most `rows` steps and operators.
KAON_API std::string to_table(const Profile& profile, std::size_t rows = SIZE_MAX);

}  // namespace kaon
