#include "plan/whole_lines.h"

#include <unordered_map>

#include "plan/slots.h"
#include "plan/survey.h"

namespace kaon::plan {
namespace {

bool is_one_scratch_row(const Plan& plan, const Step& step) {
  const Space::Kind kind = plan.spaces[step.operands.back().space].kind;
  return (kind == Space::Kind::Arena || kind == Space::Kind::Tile) && step.batch.size() == 1 &&
         plan.program.constant(step.batch[0]) == 1;
}

}  // namespace

void allow_whole_lines(Plan& plan) {
  constexpr std::int64_t kLine = kSlotAlignment / sizeof(float);
  std::unordered_map<int, int> writers;
  for (const Step* step : steps_of(plan)) ++writers[step->operands.back().buffer];
  for (Stage& stage : plan.stages) {
    for (Group& group : stage.groups) {
      for (Step& step : group.steps) {
        for (Plan& body : step.bodies) allow_whole_lines(body);
        if (!std::holds_alternative<graph::op::Dense>(step.op) || !is_one_scratch_row(plan, step) ||
            writers[step.operands.back().buffer] > 1) {
          continue;
        }
        step.sizes = {plan.program.add_register((step.weights[0].shape[1] + kLine - 1) / kLine * kLine)};
      }
    }
  }
}

}  // namespace kaon::plan
