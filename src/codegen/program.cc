#include "codegen/program.h"

#include <map>

#include "base/fail.h"
#include "codegen/sizes.h"
#include "codegen/text.h"
#include "plan/survey.h"

namespace kaon::codegen {
namespace {

using plan::Space;

class ProgramPrinter {
 public:
  ProgramPrinter(const plan::Plan& plan, std::string name, Shared& shared)
      : plan_(plan), name_(std::move(name)), shared_(shared), sizes_(plan.program) {}

  // `profiler` declares that member, if the class has it.
  std::string print(const std::string& profiler = "") && {
    if (shared_.is_timed) {
      const std::vector<const plan::Step*> steps = steps_of(plan_);
      code_ += text("    Stopwatch watch(run, ", steps.empty() ? 0 : steps.front()->number, ", ",
                    profiler.empty() ? "nullptr" : "&profiler", ");\n");
    }
    for (const plan::Stage& stage : plan_.stages) print_stage(stage);
    if (shared_.is_timed) code_ += "    watch.finish();\n";
    return text(
        bodies_, "class ", name_, " final : public Program {\n public:\n  [[gnu::cold]] explicit ", name_,
        "(const std::shared_ptr<Weights>& weights)\n      : Program(weights, ", describe_program(),
        ") {}\n\n  void execute([[maybe_unused]] Run& run) const override {\n",
        sizes_.register_count() > 0 ? "    [[maybe_unused]] std::int64_t* const r = run.registers();\n" : "",
        code_, "  }\n", profiler, members_.empty() ? "" : "\n private:", members_, "};\n\n");
  }

 private:
  std::string describe_program() {
    constexpr std::string_view kNext = ",\n                          ",
                               kItem = ",\n                              ";
    const auto describe_port = [this](const plan::Port& port) {
      return text("{", quote(port.name), ", ", spell_type(port.type), ", ", sizes_.describe(port.shape), ", ",
                  port.space, "}");
    };
    std::vector<std::string> constants;
    for (const Space& space : plan_.spaces) {
      if (space.constant)
        constants.push_back(
            text("{", shared_.weights.add(space.constant), ", ", &space - plan_.spaces.data(), "}"));
    }
    return text("{.registers = ", sizes_.register_count(), kNext,
                ".inherited_symbols = ", plan_.inherited_symbols, kNext, ".spaces = ", plan_.spaces.size(),
                kNext, ".inputs = {", join(plan_.inputs, describe_port, kItem), "}", kNext, ".outputs = {",
                join(plan_.outputs, describe_port, kItem), "}", kNext, ".constants = {", join(constants),
                "}}");
  }

  void print_stage(const plan::Stage& stage) {
    code_ += sizes_.statements(stage.sizes);
    for (const int output : stage.outputs) code_ += text("    run.allocate_output(", output, ");\n");
    // A tile's memory may move from stage to stage.
    variables_.erase(plan::kTileSpace);
    reserve(stage.arena, stage.arena_bytes, text("arena_", plan_.spaces[stage.arena].index));
    reserve(plan::kTileSpace, stage.tile_bytes, text("tile_", plan_.spaces[stage.arena].index));
    for (const plan::Group& group : stage.groups) print_group(group);
  }

  void reserve(int space, plan::Register bytes, std::string variable) {
    if (plan_.program.constant(bytes) == 0) return;
    code_ +=
        text("    std::byte* const ", variable, " = run.reserve(", space, ", ", sizes_.value(bytes), ");\n");
    variables_[space] = std::move(variable);
  }

  // The variable that holds a space's address. It is declared on first use, unless a step gives the address.
  std::string variable_of(int space) {
    if (plan_.spaces[space].kind == Space::Kind::HostResult) return text("run.space(", space, ")");
    const auto [entry, added] = variables_.try_emplace(space);
    if (added) {
      const Space& found = plan_.spaces[space];
      if (found.kind == Space::Kind::Input || found.kind == Space::Kind::Output) {
        entry->second = text(found.kind == Space::Kind::Input ? "input_" : "output_", found.index);
      } else {
        entry->second = text(found.constant ? "constant_" : "memory_", variable_count_++);
      }
      code_ += text("    std::byte* const ", entry->second, " = run.space(", space, ");\n");
    }
    return entry->second;
  }

  void print_group(const plan::Group& group) {
    const std::optional<std::int64_t> rows = plan_.program.constant(group.rows);
    const bool is_tiled = group.rows != group.tile_rows, has_block = is_tiled || rows.value_or(0) == 0;
    const std::string_view indent = has_block ? "      " : "    ";
    std::string calls;
    for (const plan::Step& step : group.steps) {
      const std::int64_t factor = step.rows_per_group_row;
      const std::string scale = factor == 1 ? "" : text(" * ", factor);
      const std::string range = is_tiled ? text("tile.first", scale, ", tile.rows", scale)
                                         : "0, " + (rows == 0 ? "0" : sizes_.sum({{group.rows, factor}}));
      const auto locate = [&](const plan::Operand& operand) { return cursor(step, operand, is_tiled); };
      calls +=
          text(indent, "run(", add_member(step), ", ", range, ", ", braced(step.operands, locate), ");\n");
      if (shared_.is_timed) calls += text(indent, "watch.lap(", step_count_ - 1, ");\n");
    }
    if (shared_.is_timed) code_ += "    watch.start();\n";
    if (is_tiled) {
      code_ += text("    for (Tile tile(", sizes_.value(group.rows), ", ", sizes_.value(group.tile_rows),
                    ", ", group.row_unit, "); tile.rows > 0; tile.advance()) {\n");
    } else if (has_block) {
      code_ += text("    if (", sizes_.value(group.rows), " > 0) {\n");
    }
    code_ += calls + (has_block ? "    }\n" : "");
  }

  // The address of an operand for the tile's first row, and its stride.
  std::string cursor(const plan::Step& step, const plan::Operand& operand, bool is_tiled) {
    const plan::Register stride = operand.batch_strides.back();
    const auto bytes_per_step =
        step.batch.size() == 1 ? step.rows_per_group_row * static_cast<std::int64_t>(size_of(operand.type))
                               : 0;
    std::string offset = sizes_.sum({{operand.offset, 1}});
    const std::string step_bytes =
        is_tiled ? sizes_.sum({{stride, bytes_per_step}, {operand.window, -1}}) : "";
    if (!step_bytes.empty())
      offset += (offset.empty() ? "tile.first * " : " + tile.first * ") + grouped(step_bytes);
    return text("{", variable_of(operand.space), offset.empty() ? "" : " + " + grouped(offset), ", ",
                sizes_.value(stride), "}");
  }

  static std::string grouped(const std::string& sum) {
    return sum.find_first_of("+-") == std::string::npos ? sum : "(" + sum + ")";
  }

  // Describes a step, and returns its name.
  std::string add_member(const plan::Step& step) {
    constexpr std::string_view kNext = ",\n       ";
    const std::string member = text(Identifiers().add(graph::name_of(step.op), "run"), "_", step_count_++);
    const auto describe_operand = [this](const plan::Operand& operand) {
      return text("{", spell_type(operand.type), ", ", sizes_.describe(operand.batch_strides), ", ",
                  sizes_.describe(operand.shape), ", ", sizes_.describe(operand.strides), "}");
    };
    const auto describe_weights = [this](const plan::Weights& weights) {
      return text("{", shared_.weights.add(weights.tensor), ", ", weights.offset, ", ",
                  braced(weights.shape, spell_integer), ", ", braced(weights.strides, spell_integer), "}");
    };
    std::vector<std::string> parts;
    if (step.origin) parts.push_back(".origin = " + quote(*step.origin));
    parts.push_back(".batch = " + sizes_.describe(step.batch));
    parts.push_back(".operands = " + braced(step.operands, describe_operand));
    if (!step.weights.empty()) parts.push_back(".weights = " + braced(step.weights, describe_weights));
    if (!step.sizes.empty()) parts.push_back(".sizes = " + sizes_.describe(step.sizes));
    if (!step.result_spaces.empty())
      parts.push_back(".result_spaces = " + braced(step.result_spaces, spell_integer));
    std::vector<std::string> bodies;
    for (const plan::Plan& body : step.bodies) {
      const std::string name = text(name_, "_", body_count_++);
      bodies_ += ProgramPrinter(body, name, shared_).print();
      bodies.push_back("body<" + name + ">()");
    }
    members_ +=
        text("\n  const Step& ", member, " = step(\n      ", spell_operation(step.op, shared_), ",\n      {",
             join(parts, kNext), "}", bodies.empty() ? "" : ",\n      {" + join(bodies) + "}", ");\n");
    return member;
  }

  const plan::Plan& plan_;
  std::string name_;
  Shared& shared_;
  SizePrinter sizes_;
  std::map<int, std::string> variables_;  // by space
  int variable_count_ = 0;
  int step_count_ = 0;
  int body_count_ = 0;
  std::string bodies_;
  std::string code_;
  std::string members_;
};

std::string declare_profiler(const std::vector<StepInfo>& steps) {
  const auto describe_node = [](const ModelNode& node) {
    return text("{", quote(node.op_type), ", ", quote(node.name), ", ", quote(node.output), ", ",
                node.position, "}");
  };
  const auto describe_step = [&](const StepInfo& step) {
    return text("\n      {", quote(step.operation), ", ", step.group, ", ", braced(step.nodes, describe_node),
                "}");
  };
  return "\n  const Profiler profiler{*this, {" + join(steps, describe_step, ",") + "}};\n";
}

}  // namespace

std::string print_model(plan::Plan& plan, Shared& shared) {
  const std::string profiler = shared.is_timed ? declare_profiler(number_steps(plan)) : "";
  return ProgramPrinter(plan, "Model", shared).print(profiler);
}

}  // namespace kaon::codegen
