// Prints all of a model's plans, and the description from which standalone::Model loads them.
#pragma once

#include <string>
#include <vector>

#include "codegen/attributes.h"
#include "plan/plan.h"
#include "report/variants.h"

namespace kaon::codegen {

struct PlannedVariant : report::Fork {
  plan::Plan plan;  // empty for the question of the inputs' ranks
};

struct PlannedModel {
  std::vector<TensorInfo> inputs;
  std::vector<std::size_t> unranked_inputs;
  std::vector<TensorInfo> outputs;
  std::vector<PlannedVariant> variants;

  bool has_questions() const { return variants.size() > 1; }
};

struct PrintedModel {
  std::string classes;
  std::string description;  // the initialiser of a standalone::ModelDescription
};

PrintedModel print_model(PlannedModel& model, Shared& shared);

}  // namespace kaon::codegen
