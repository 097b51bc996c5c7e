#include "session/compile.h"

#include "base/fail.h"
#include "gpu/executable.h"
#include "kernels/pairs.h"
#include "rewrite/rewrite.h"

namespace kaon {

bool in_bfloat16(kernels::Isa isa, const SessionOptions& options) {
  return options.precision == "bf16" && pair_kernels(isa).available;
}

Compiled compile(graph::Graph graph, kernels::Isa isa, const gpu::Settings* gpu,
                 const SessionOptions& options, Profiler* profiler) {
  if (options.rewrite)
    graph = rewrite::optimize(graph, make_evaluator(isa, options.memory_limit), options.allow_rewrite);
  plan::Plan plan =
      gpu != nullptr ? gpu::make_plan(graph, *gpu, profiler != nullptr)
                     : plan::make_plan(graph, {.tile = options.rewrite, .list_lodgers = profiler != nullptr});
  if (profiler != nullptr) profiler->enrol(plan);
  if (options.logger && options.log_level == LogLevel::Debug) {
    std::istringstream listing(text("graph:\n", graph, "plan:\n", plan));
    for (std::string line; std::getline(listing, line);) options.logger(LogLevel::Debug, line);
  }
  graph = {};  // it holds the weights too, which packing should free
  if (gpu == nullptr)
    return {std::make_unique<const cpu::Executable>(std::move(plan), isa, in_bfloat16(isa, options))};
  return {.on_gpu = std::make_shared<const gpu::Program>(std::move(plan), *gpu)};
}

}  // namespace kaon
