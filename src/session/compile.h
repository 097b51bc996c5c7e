// From a core graph to something that runs.
#pragma once

#include <memory>
#include <vector>

#include "cpu/executable.h"
#include "graph/builder.h"
#include "kaon/session.h"

namespace kaon {

// Whether bfloat16 is asked for, and to be had.
bool in_bfloat16(kernels::Isa isa, const SessionOptions& options);

// Runs constant subgraphs on the kernels of `isa`.
graph::Evaluator make_evaluator(kernels::Isa isa);

std::unique_ptr<const cpu::Executable> compile(graph::Graph graph, kernels::Isa isa,
                                               const SessionOptions& options);

}  // namespace kaon
