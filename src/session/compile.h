// From a core graph to something that runs.
#pragma once

#include <memory>
#include <vector>

#include "graph/builder.h"
#include "kaon/session.h"
#include "session/executor.h"
#include "session/profiler.h"

namespace kaon {
namespace gpu {
struct Settings;
}

// Whether bfloat16 is asked for, and to be had.
bool in_bfloat16(kernels::Isa isa, const SessionOptions& options);

// Runs constant subgraphs on the kernels of `isa`. It and its copies share a budget of work.
graph::Evaluator make_evaluator(kernels::Isa isa, std::size_t memory_limit = kDefaultMemoryLimit);

// For the CPU, unless there are settings for a GPU. `profiler` may be null.
Compiled compile(graph::Graph graph, kernels::Isa isa, const gpu::Settings* gpu,
                 const SessionOptions& options, Profiler* profiler);

}  // namespace kaon
