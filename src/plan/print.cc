#include <ostream>

#include "base/fail.h"
#include "kaon/text.h"
#include "plan/survey.h"

namespace kaon::plan {
namespace {

// Constants by value, and other sizes by register: "[r3, 64]".
std::string list_of(const Plan& plan, const Registers& registers) {
  std::string list;
  for (const Register reg : registers) {
    const std::optional<std::int64_t> value = plan.program.constant(reg);
    list += text(list.empty() ? "" : ", ", value ? text(*value) : text("r", reg));
  }
  return "[" + list + "]";
}

std::string_view name_of(Space::Kind kind) {
  constexpr std::string_view kNames[] = {"input", "output", "constant", "arena", "tile", "host"};
  return kNames[static_cast<int>(kind)];
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Plan& plan) {
  for (const Stage& stage : plan.stages) {
    stream << "stage with " << stage.sizes.end - stage.sizes.begin << " size instructions\n";
    for (const Group& group : stage.groups) {
      stream << "  rows and tile " << list_of(plan, {group.rows, group.tile_rows}) << '\n';
      for (const Step& step : group.steps) {
        stream << "    " << printable(operation_of(step)) << ' ' << list_of(plan, step.batch);
        for (const Operand& operand : step.operands) {
          stream << (&operand == &step.operands.back() ? " -> " : " ")
                 << name_of(plan.spaces[operand.space].kind) << list_of(plan, operand.shape);
        }
        stream << "  " << printable(to_string(step.origin.nodes())) << '\n';
        for (const Plan& body : step.bodies) stream << "    {\n" << body << "    }\n";
      }
    }
  }
  return stream;
}

}  // namespace kaon::plan
