#include "gpu/fusion.h"

#include <algorithm>
#include <utility>

#include "gpu/routines/chain.h"
#include "gpu/self_check.h"
#include "gpu/support.h"

namespace kaon::gpu {
namespace {

namespace op = graph::op;
using plan::Task;
using plan::View;
using Entry = graph::Expression::Entry;

// A product's last steps are unrolled, with a copy of the formula for each of a thread's sums.
constexpr std::size_t kMostFusedEntries = 24;

template <class Kind>
bool is(const Task& task) {
  return std::holds_alternative<Kind>(task.op);
}

// Whether it is a Map that ends by widening float16 to float32.
bool ends_by_widening(const Task& task) {
  if (!is<op::Map>(task)) return false;
  const std::vector<Entry>& entries = std::get<op::Map>(task.op).expression.entries();
  const Entry& last = entries.back();
  return last.kind == Entry::Kind::Operation && last.op == ScalarOp::Cast && last.type == DataType::Float32 &&
         entries[last.arguments[0]].type == DataType::Float16;
}

std::size_t entry_count(const Task& map) { return std::get<op::Map>(map.op).expression.entries().size(); }

class Fuser {
 public:
  Fuser(plan::TaskList& list, const Settings& settings)
      : list_(list), settings_(settings), uses_(list.buffers.size()) {
    for (std::size_t stage = 0; stage < list.stages.size(); ++stage) {
      for (Task& task : list.stages[stage].tasks) {
        if (const kernels::RegionPooling* how = sampled_regions(demand_of(task))) plan_result(task, *how);
        const bool has_kernel =
            !is_control(task.op) && obstacle_to(demand_of(task), settings.device->traits).empty();
        nodes_.push_back({&task, stage, has_kernel});
      }
    }
    for (Node& node : nodes_) {
      for (View& operand : node.task->operands) {
        const bool writes = &operand == &node.task->result() && !is<op::Bind>(*node.task);
        (writes ? uses_[operand.buffer].writes : uses_[operand.buffer].reads).push_back({&node, &operand});
      }
    }
  }

  std::vector<std::vector<plan::TaskGroup>> arrange() {
    for (const auto pass : {&Fuser::skip_widening, &Fuser::fuse, &Fuser::narrow}) {
      for (std::size_t buffer = 0; settings_.fuse && buffer < uses_.size(); ++buffer) {
        if (is_ours(buffer)) (this->*pass)(buffer);
      }
    }
    std::vector<std::vector<plan::TaskGroup>> stages(list_.stages.size());
    for (Node& node : nodes_) {
      if (node.is_dropped || node.next != nullptr) continue;
      plan::TaskGroup& group =
          stages[node.stage].emplace_back(plan::TaskGroup{graph::product(node.task->batch())});
      for (Node* member = &node; member != nullptr; member = member->previous) {
        if (member->has_kernel && is<op::Map>(*member->task)) flatten(*member->task);
        group.tasks.insert(group.tasks.begin(), std::move(*member->task));
        group.factors.push_back(1);
      }
    }
    return stages;
  }

 private:
  struct Node {
    Task* task;
    std::size_t stage;
    bool has_kernel;
    bool is_dropped = false;
    // Within its group.
    Node* previous = nullptr;
    Node* next = nullptr;
  };
  struct Use {
    Node* node;
    View* view;
  };
  struct Uses {
    std::vector<Use> writes;
    std::vector<Use> reads;
  };

  Demand demand_of(const Task& task) const {
    Demand demand{task.op, {}, task.weights};
    for (const View& operand : task.operands) demand.types.push_back(list_.buffers[operand.buffer].type);
    return demand;
  }

  // Its size is known, so it becomes an ordinary result, in place of the list of sizes that nothing reads.
  void plan_result(Task& regions, const kernels::RegionPooling& how) {
    const int result = std::exchange(regions.host_results, {})[0];
    const graph::Dim size =
        regions.operands[2].shape.back() * how.height * how.width * regions.operands[0].shape.back();
    list_.buffers[result].space.kind = plan::Space::Kind::Arena;
    list_.buffers[result].size = size;
    regions.operands.back() = View::dense(result, {1, size});
  }

  // Whether it is scratch memory that only kernels see, and that none changes in place.
  bool is_ours(std::size_t buffer) const {
    const auto& [writes, reads] = uses_[buffer];
    return list_.buffers[buffer].space.kind == plan::Space::Kind::Arena && !writes.empty() &&
           !reads.empty() && std::ranges::all_of(reads, [](Use use) { return use.node->has_kernel; }) &&
           std::ranges::all_of(
               writes, [](Use use) { return use.node->has_kernel && !is<op::Scatter>(*use.node->task); });
  }

  // Whether its elements, in order, are the buffer's.
  bool is_whole(const View& view) const {
    return view.offset == 0 && view.is_dense() &&
           graph::product(view.shape) == list_.buffers[view.buffer].size;
  }

  // Every kernel converts as it loads, so the readers of a cast can read its operand.
  void skip_widening(std::size_t buffer) {
    auto& [writes, reads] = uses_[buffer];
    Node& cast = *writes[0].node;
    if (writes.size() > 1 || !ends_by_widening(*cast.task) || entry_count(*cast.task) > 2) return;
    const View& source = cast.task->operands[0];
    if (cast.task->operands.size() != 2 || !source.is_dense() || !is_whole(cast.task->result())) return;
    std::vector<Use>& source_reads = uses_[source.buffer].reads;
    std::erase_if(source_reads, [&](Use use) { return use.node == &cast; });
    for (const Use use : std::exchange(reads, {})) {
      use.view->buffer = source.buffer;
      use.view->offset = use.view->offset + source.offset;
      source_reads.push_back(use);
    }
    cast.is_dropped = true;
  }

  // Whether the rows that one Dense gives another can stay in the matrix units' registers.
  bool chains(const Task& first, const Task& second) const {
    const auto is_layer = [this](const Task& task) {
      if (!is<op::Dense>(task)) return false;
      const std::vector<std::int64_t>& shape = task.weights[0].shape;
      return shape[0] > 0 && shape[0] <= kDeepestInChain && shape[1] > 0 && shape[1] <= kWidestInChain &&
             takes_halves(demand_of(task), settings_.halves);
    };
    const View& rows = second.operands[0];
    if (!is_layer(first) || !is_layer(second) || first.operands.size() > 2) return false;
    if (!is_whole(first.result()) || !is_whole(rows) || rows.shape.back() != first.result().shape.back())
      return false;
    const MatrixUnits* units = sound_matrix_units(settings_, false);
    // Attention's check covers a fragment of sums that becomes a factor.
    return units != nullptr && units->has_known_layout && sound_matrix_units(settings_, true) != nullptr;
  }

  // The Map's side of the buffer must be whole, so that an offset on the other side numbers the Map's
  // element.
  void fuse(std::size_t buffer) {
    const auto& [writes, reads] = uses_[buffer];
    Node &writer = *writes[0].node, &reader = *reads[0].node;
    if (writes.size() > 1 || writer.stage != reader.stage || reader.previous != nullptr) return;
    if (std::ranges::any_of(reads, [&](Use use) { return use.node != &reader; })) return;
    if (is<op::Map>(*writer.task)) {
      if (!is<op::Reduce>(*reader.task) || writer.previous != nullptr || !is_whole(writer.task->result()))
        return;
    } else if (is<op::Dense>(*reader.task)) {
      if (reads.size() > 1 || reads[0].view != reader.task->operands.data() ||
          !chains(*writer.task, *reader.task))
        return;
    } else {
      if (!is<op::Map>(*reader.task) || reader.next != nullptr ||
          entry_count(*reader.task) > kMostFusedEntries)
        return;
      if (!std::ranges::all_of(reads, [this](Use use) { return is_whole(*use.view); })) return;
    }
    writer.next = &reader;
    reader.previous = &writer;
    list_.buffers[buffer].space.kind = plan::Space::Kind::Tile;
  }

  void narrow(std::size_t buffer) {
    const Uses& uses = uses_[buffer];
    const auto gives_halves = [](Use use) { return ends_by_widening(*use.node->task); };
    const auto is_half_product = [this](Use use) {
      return takes_halves(demand_of(*use.node->task), settings_.halves);
    };
    // A product without weights follows the 16-bit products that feed it.
    const auto rounds = [&](Use use) {
      const Task& reader = *use.node->task;
      if (static_cast<std::size_t>(use.view - reader.operands.data()) >= factor_count(demand_of(reader)))
        return false;
      return is_half_product(use) ||
             (reader.weights.empty() && std::ranges::all_of(uses.writes, is_half_product));
    };
    DataType& type = list_.buffers[buffer].type;
    if (type != DataType::Float32) return;
    if (std::ranges::all_of(uses.writes, gives_halves) || std::ranges::all_of(uses.reads, rounds))
      type = DataType::Float16;
  }

  static void flatten(Task& map) {
    map.batch_rank = map.result().rank();
    coalesce_batch(map);
    for (View& operand : map.operands) operand = operand.repeated(operand.rank(), graph::Dims{1});
  }

  plan::TaskList& list_;
  const Settings& settings_;
  std::vector<Node> nodes_;
  std::vector<Uses> uses_;  // by buffer
};

}  // namespace

std::vector<std::vector<plan::TaskGroup>> arrange(plan::TaskList& list, const Settings& settings) {
  return Fuser(list, settings).arrange();
}

}  // namespace kaon::gpu
