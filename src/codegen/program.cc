#include "codegen/program.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "codegen/descriptions.h"
#include "codegen/sizes.h"
#include "codegen/spelling.h"
#include "codegen/text.h"
#include "plan/survey.h"

namespace kaon::codegen {
namespace {

using plan::Space;

bool computes_floats(const plan::Step& map) {
  using Entry = graph::Expression::Entry;
  return std::ranges::any_of(std::get<graph::op::Map>(map.op).expression.entries(), [](const Entry& entry) {
    return entry.kind == Entry::Kind::Operation && entry.type == DataType::Float32;
  });
}

class ProgramPrinter {
 public:
  ProgramPrinter(const plan::Plan& plan, std::string name, Shared& shared)
      : plan_(plan), name_(std::move(name)), shared_(shared), sizes_(plan.program) {}

  std::string print() && {
    if (shared_.is_timed) {
      const std::vector<const plan::Step*> steps = steps_of(plan_);
      code_ += text("    Stopwatch watch(run, ", steps.empty() ? 0 : steps.front()->number, ");\n");
    }
    for (const plan::Stage& stage : plan_.stages) print_stage(stage);
    if (shared_.is_timed) code_ += "    watch.finish();\n";
    const std::string description = describe_program(plan_, sizes_, shared_.weights);
    return text(
        bodies_, "class ", name_, " final : public Program {\n public:\n  [[gnu::cold]] explicit ", name_,
        "(const std::shared_ptr<Weights>& weights)\n      : Program(weights, ", description,
        ") {}\n\n  void execute([[maybe_unused]] Run& run) const override {\n",
        sizes_.register_count() > 0 ? "    [[maybe_unused]] std::int64_t* const r = run.registers();\n" : "",
        code_, "  }\n", members_.empty() ? "" : "\n private:", members_, "};\n\n");
  }

 private:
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
      const std::optional<std::string> inlined = is_tiled ? std::nullopt : inline_map(step);
      if (inlined && computes_floats(step)) calls += text(indent, "run.keep_subnormals();\n");
      calls += text(indent, inlined ? *inlined : call(step, group, is_tiled), ";\n");
      // A profile counts a step's work from its description.
      if (!inlined || shared_.is_timed) add_member(step);
      ++step_count_;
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

  std::string call(const plan::Step& step, const plan::Group& group, bool is_tiled) {
    const std::int64_t factor = step.rows_per_group_row;
    const std::string scale = factor == 1 ? "" : text(" * ", factor),
                      rows = sizes_.sum({{group.rows, factor}});
    const std::string range =
        is_tiled ? text("tile.first", scale, ", tile.rows", scale) : "0, " + (rows.empty() ? "0" : rows);
    const auto locate = [&](const plan::Operand& operand) {
      return "{" + cursor(step, operand, is_tiled) + "}";
    };
    return text("run(", member_name(step), ", ", range, ", ", braced(step.operands, locate), ")");
  }

  // A Map of a few elements needs no routine.
  std::optional<std::string> inline_map(const plan::Step& step) {
    const auto* map = std::get_if<graph::op::Map>(&step.op);
    if (map == nullptr || step.batch.size() != 1) return std::nullopt;
    const std::optional<std::int64_t> rows = plan_.program.constant(step.batch[0]),
                                      columns = plan_.program.constant(step.operands.back().shape[0]);
    if (!rows || !columns || !runs_inline(map->expression, *rows * *columns)) return std::nullopt;
    const auto locate = [&](const plan::Operand& operand) {
      return text(",\n             Strided<", spell_element(operand.type), ">{", cursor(step, operand, false),
                  ", ", sizes_.value(operand.strides[0]), "}");
    };
    const std::string result = locate(step.operands.back());
    const std::string operands = join(std::span(step.operands).first(step.operands.size() - 1), locate, "");
    return text("evaluate(", shared_.formulas.name_of(map->expression), ", ", *rows, ", ", *columns, result,
                operands, ")");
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
    return text(variable_of(operand.space), offset.empty() ? "" : " + " + grouped(offset), ", ",
                sizes_.value(stride));
  }

  static std::string grouped(const std::string& sum) {
    return sum.find_first_of("+-") == std::string::npos ? sum : "(" + sum + ")";
  }

  std::string member_name(const plan::Step& step) const {
    return text(Identifiers().add(graph::name_of(step.op), "run"), "_", step_count_);
  }

  void add_member(const plan::Step& step) {
    std::vector<std::string> bodies;
    for (const plan::Plan& body : step.bodies) {
      const std::string name = text(name_, "_", body_count_++);
      bodies_ += print_program(body, name, shared_);
      bodies.push_back("body<" + name + ">()");
    }
    const std::string operation = spell_operation(step.op, shared_);
    members_ += text("\n  const Step& ", member_name(step), " = step(\n      ", operation, ",\n      ",
                     describe_step(step, sizes_, shared_.weights),
                     bodies.empty() ? "" : ",\n      {" + join(bodies) + "}", ");\n");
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

}  // namespace

std::string print_program(const plan::Plan& plan, const std::string& name, Shared& shared) {
  return ProgramPrinter(plan, name, shared).print();
}

}  // namespace kaon::codegen
