// All that Kaon refuses in a model, where an import stops at the first.
#pragma once

#include <string>
#include <vector>

#include "report/opened_model.h"

namespace kaon::report {

// Lowers one node at a time, and goes on after one that fails. Missing operators are not listed.
std::vector<std::string> find_refusals(const OpenedModel& model);

// Those in branches, which an import leaves to the run that takes them.
std::vector<std::string> deferred_refusals(const graph::Graph& graph);

}  // namespace kaon::report
