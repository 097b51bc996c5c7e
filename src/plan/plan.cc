// Lays out the tasks' memory, stage by stage, and compiles their sizes.
#include "plan/plan.h"

#include <algorithm>
#include <unordered_set>

#include "base/fail.h"
#include "plan/arrangement.h"
#include "plan/empty_work.h"
#include "plan/slots.h"
#include "plan/task.h"
#include "plan/tile_size.h"
#include "plan/whole_lines.h"

namespace kaon::plan {
namespace {

constexpr std::int64_t kMostRepeated = std::int64_t{1} << 48;

std::string about(graph::Value node, std::string_view subject) {
  return text(node->origin ? *node->origin : "a node", ": ", subject);
}

class Planner {
 public:
  Planner(const graph::Graph& graph, const Arrangement& arrange, bool list_lodgers)
      : graph_(graph),
        arrange_(arrange),
        list_lodgers_(list_lodgers),
        tasks_(make_tasks(graph)),
        compiler_(plan_.program, graph.symbols.count()),
        groups_(arrange(tasks_)) {
    homes_.resize(tasks_.buffers.size());
  }

  Plan make() && {
    plan_.inherited_symbols = graph_.symbols.inherited();
    find_lifetimes();
    sort_requirements();
    add_space({Space::Kind::Tile});
    for (std::size_t index = 0; index < graph_.parameters.size(); ++index) {
      const graph::Parameter& input = graph_.parameters[index];
      plan_.inputs.push_back({input.name, input.type, compiler_.compile(input.shape), home(index).space});
    }
    plan_.outputs.resize(graph_.outputs.size());
    for (std::size_t stage = 0; stage < groups_.size(); ++stage) add_stage(stage);
    return std::move(plan_);
  }

 private:
  // Where a buffer lies.
  struct Home {
    int space = -1;
    Register offset = 0;
    Register window = 0;
    // Groups, counted through all stages.
    int first_use = -1;
    int last_use = -1;
  };

  int add_space(Space space) {
    plan_.spaces.push_back(std::move(space));
    return static_cast<int>(plan_.spaces.size()) - 1;
  }

  // Scratch buffers have been given theirs by the time they are used.
  const Home& home(std::size_t buffer) {
    Home& found = homes_[buffer];
    if (found.space < 0) {
      const Space& space = tasks_.buffers[buffer].space;
      found.space = space.kind == Space::Kind::Tile ? kTileSpace : add_space(space);
      found.offset = found.window = compiler_.compile(0);
    }
    return found;
  }

  void find_lifetimes() {
    int time = 0;
    for (const std::vector<TaskGroup>& stage : groups_) {
      for (const TaskGroup& group : stage) {
        for (const Task& task : group.tasks) {
          for (const View& operand : task.operands) {
            Home& used = homes_[operand.buffer];
            if (used.first_use < 0) used.first_use = time;
            used.last_use = time;
          }
        }
        ++time;
      }
    }
  }

  std::size_t stage_that_knows(int last_symbol) const {
    const auto stage = std::ranges::upper_bound(tasks_.stages, last_symbol, {}, &TaskStage::symbol_count);
    return std::min<std::size_t>(stage - tasks_.stages.begin(), groups_.size() - 1);
  }

  void sort_requirements() {
    requirements_.resize(groups_.size());
    const auto add = [this](const graph::Requirement& requirement) {
      const int last = std::max(requirement.given.last_symbol(), requirement.expected.last_symbol());
      requirements_[stage_that_knows(last)].push_back(requirement);
    };
    std::ranges::for_each(graph_.symbols.requirements(), add);
    // A negative size must never reach a kernel, whatever a lowering forgot to require.
    std::unordered_set<Dim, graph::DimHash> seen, counted;
    for (const graph::Value node : live_nodes(graph_)) {
      // All else is bounded by memory, so this keeps a kernel's own counts from overflowing.
      if (node->is<graph::op::Broadcast>()) {
        const Dim count = graph_.symbols.simplify(node->element_count());
        if (count.range().high > kMostRepeated && counted.insert(count).second) {
          add({graph::Requirement::Kind::AtMost, count, kMostRepeated,
               about(node, "the number of elements")});
        }
      }
      for (const Dim& size : node->shape) {
        if (size.is_constant() || !seen.insert(size).second) continue;
        const Dim simple = graph_.symbols.simplify(size);
        if (simple.range().low >= 0) continue;
        add({graph::Requirement::Kind::AtMost, -simple, 0,
             about(node, "the amount by which its input is too short")});
      }
    }
  }

  void add_stage(std::size_t index) {
    Stage& stage = plan_.stages.emplace_back();
    for (const graph::Requirement& requirement : requirements_[index]) compiler_.check(requirement);
    add_outputs(index, stage);
    stage.arena = add_space({Space::Kind::Arena, static_cast<int>(index)});
    stage.tile_bytes = compiler_.compile(0);

    std::vector<int> buffers;
    std::vector<Tenant> tenants;
    for (const TaskGroup& group : groups_[index]) {
      stage.groups.push_back(lay_out_tile(group, stage));
      for (const Task& task : group.tasks) {
        const int written = task.result().buffer;
        Home& used = homes_[written];
        if (!is_scratch(written) || used.space >= 0) continue;
        used.space = stage.arena;
        buffers.push_back(written);
        tenants.push_back({bytes_of(written), used.first_use, used.last_use});
      }
      ++time_;
    }
    const Slots::Layout layout = Slots(tenants).lay_out(compiler_);
    stage.arena_bytes = layout.bytes;
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      homes_[buffers[i]].offset = layout.offsets[i];
      homes_[buffers[i]].window = compiler_.compile(0);
      if (!list_lodgers_) continue;
      plan_.lodgers.push_back(
          {buffers[i], stage.arena, layout.offsets[i], compiler_.compile(tenants[i].bytes)});
    }
    for (std::size_t g = 0; g < stage.groups.size(); ++g) {
      TaskGroup& group = groups_[index][g];
      stage.groups[g].steps.reserve(group.tasks.size());
      for (std::size_t t = 0; t < group.tasks.size(); ++t) {
        stage.groups[g].steps.push_back(make_step(std::move(group.tasks[t]), group.factors[t]));
      }
      drop_idle_rows(stage.groups[g]);
    }
    stage.sizes = compiler_.end_section();
  }

  void drop_idle_rows(Group& group) {
    const auto is_busy = [this](const Step& step) {
      return sizes_that_may_idle(step, plan_.program).empty();
    };
    if (std::ranges::any_of(group.steps, is_busy)) return;
    const Register one = compiler_.compile(1);
    std::optional<Register> any_works;  // 1 or 0
    for (const Step& step : group.steps) {
      Register works = one;
      for (const Register size : sizes_that_may_idle(step, plan_.program)) works = compiler_.min(works, size);
      any_works = compiler_.max(any_works.value_or(works), works);
    }
    const bool is_one_tile = group.tile_rows == group.rows;
    group.rows = compiler_.multiply(group.rows, *any_works);
    if (is_one_tile) group.tile_rows = group.rows;
  }

  void add_outputs(std::size_t index, Stage& stage) {
    for (std::size_t output = 0; output < graph_.outputs.size(); ++output) {
      if (index == 0) {
        const View view = View::dense(0, graph_.symbols.simplify(graph_.outputs[output]->shape));
        output_stages_.push_back(stage_that_knows(view.last_symbol()));
      }
      if (output_stages_[output] != index) continue;
      const graph::Value value = graph_.outputs[output];
      plan_.outputs[output] = {"", value->type, compiler_.compile(graph_.symbols.simplify(value->shape)),
                               home(graph_.parameters.size() + output).space};
      stage.outputs.push_back(static_cast<int>(output));
    }
  }

  bool is_scratch(int buffer) const { return tasks_.buffers[buffer].space.kind == Space::Kind::Arena; }

  Dim bytes_of(int buffer) const {
    return tasks_.buffers[buffer].size * static_cast<std::int64_t>(size_of(tasks_.buffers[buffer].type));
  }

  // Gives a home to the buffers that only this group uses, and sizes its tile.
  Group lay_out_tile(const TaskGroup& group, Stage& stage) {
    const Register rows = compiler_.compile(group.rows);
    std::vector<int> buffers;
    std::vector<Tenant> tenants;
    for (int position = 0; group.tasks.size() > 1 && position < static_cast<int>(group.tasks.size());
         ++position) {
      const Task& task = group.tasks[position];
      for (const View& operand : task.operands) {
        const Home& used = homes_[operand.buffer];
        if (!is_scratch(operand.buffer) || used.first_use != time_ || used.last_use != time_) continue;
        if (const auto known = std::ranges::find(buffers, operand.buffer); known != buffers.end()) {
          tenants[known - buffers.begin()].last_use = position;
        } else if (follows_rows(task, operand, tasks_.buffers[operand.buffer].size, group.rows)) {
          const std::optional<Dim> row_bytes = exact_div(bytes_of(operand.buffer), group.rows);
          if (!row_bytes) continue;
          buffers.push_back(operand.buffer);
          tenants.push_back({*row_bytes, position, position});
        }
      }
    }
    const std::int64_t unit = row_unit(group);
    if (buffers.empty()) return {rows, rows, unit, {}};

    const Slots slots(tenants);
    const Dim tile_rows = graph::min(group.rows, tile_size(group, slots.typical_bytes()));
    const Slots::Layout layout = slots.lay_out(compiler_, tile_rows);
    stage.tile_bytes = compiler_.max(stage.tile_bytes, layout.bytes);
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      Home& used = homes_[buffers[i]];
      used.space = kTileSpace;
      used.offset = layout.offsets[i];
      used.window = compiler_.compile(tenants[i].bytes);
    }
    return {rows, compiler_.compile(tile_rows), unit, {}};
  }

  Step make_step(Task task, std::int64_t factor) {
    Step step{std::move(task.op),
              task.origin,
              compiler_.compile(task.batch()),
              factor,
              {},
              std::move(task.weights),
              compiler_.compile(task.sizes),
              {},
              {}};
    step.operands.reserve(task.operands.size());
    for (const View& view : task.operands) {
      const Home& place = home(view.buffer);
      const DataType type = tasks_.buffers[view.buffer].type;
      const Register offset = compiler_.compile(view.offset * static_cast<std::int64_t>(size_of(type)));
      step.operands.push_back({type, place.space, compiler_.add(place.offset, offset), place.window,
                               compiler_.compile(std::span(view.strides).first(task.batch_rank)),
                               compiler_.compile(std::span(view.shape).subspan(task.batch_rank)),
                               compiler_.compile(std::span(view.strides).subspan(task.batch_rank)),
                               view.buffer});
    }
    for (const int buffer : task.host_results) step.result_spaces.push_back(home(buffer).space);
    for (graph::op::Body& body : graph::bodies_in(step.op)) {
      step.bodies.push_back(body.failure ? Plan() : make_arranged_plan(*body.graph, arrange_));
      body.graph = nullptr;
    }
    return step;
  }

  const graph::Graph& graph_;
  const Arrangement& arrange_;
  bool list_lodgers_;
  TaskList tasks_;
  Plan plan_;
  ShapeCompiler compiler_;
  std::vector<std::vector<TaskGroup>> groups_;                 // by stage
  std::vector<std::vector<graph::Requirement>> requirements_;  // by stage
  std::vector<std::size_t> output_stages_;
  std::vector<Home> homes_;
  int time_ = 0;
};

}  // namespace

Plan make_arranged_plan(const graph::Graph& graph, const Arrangement& arrange, bool list_lodgers) {
  return Planner(graph, arrange, list_lodgers).make();
}

Plan make_plan(const graph::Graph& graph, const PlanOptions& options) {
  Plan plan = make_arranged_plan(
      graph,
      [&](TaskList& list) {
        std::vector<std::vector<TaskGroup>> stages;
        stages.reserve(list.stages.size());
        for (TaskStage& stage : list.stages)
          stages.push_back(group_tasks(std::move(stage.tasks), list.buffers, options.tile));
        return stages;
      },
      options.list_lodgers);
  allow_whole_lines(plan);
  return plan;
}

}  // namespace kaon::plan
