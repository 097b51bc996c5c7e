// A submission is a CUDA graph. Other sizes or addresses change its nodes, which leaves earlier launches
// alone.
#include "gpu/cuda/stream.h"

#include <algorithm>
#include <list>
#include <span>

namespace kaon::gpu::cuda {
namespace {

const Api& api() { return Api::get(); }

class Graph {
 public:
  explicit Graph(const Commands& commands) : commands_(commands), nodes_(commands.kernels.size()) {
    Handle made = nullptr;
    api().create_graph(&made, 0);
    graph_.reset(made);
    for_each_node([&](std::size_t i, std::size_t /*first*/, const KernelNode& node) {
      api().add_node(&nodes_[i], graph_.get(), i == 0 ? nullptr : &nodes_[i - 1], i == 0 ? 0 : 1, &node);
    });
    api().instantiate(&made, graph_.get(), 0);
    instance_.reset(made);
  }

  bool has_kernels_of(const Commands& commands) const { return commands.kernels == commands_.kernels; }

  void update(const Commands& wanted) {
    for_each_node([&](std::size_t i, std::size_t first, KernelNode node) {
      const std::span given(wanted.arguments.data() + first, wanted.kernels[i]->argument_count);
      std::uint64_t* held = &commands_.arguments[first];
      if (wanted.groups[i] == node.grid[0] && std::equal(given.begin(), given.end(), held)) return;
      std::ranges::copy(given, held);
      node.grid[0] = commands_.groups[i] = wanted.groups[i];
      api().update_node(instance_.get(), nodes_[i], &node);
    });
  }

  void launch(Handle stream) const { api().launch_graph(instance_.get(), stream); }

 private:
  using Owner = std::unique_ptr<void, int (*)(Handle)>;

  // A kernel's one parameter is the array of its arguments.
  template <class Visit>
  void for_each_node(const Visit& visit) {
    for (std::size_t i = 0, first = 0; i < nodes_.size(); first += commands_.kernels[i++]->argument_count) {
      const Kernel& kernel = *commands_.kernels[i];
      void* arguments = &commands_.arguments[first];
      visit(i, first,
            KernelNode{kernel.loaded.get(),
                       {commands_.groups[i], 1, 1},
                       {static_cast<unsigned>(kernel.threads), 1, 1},
                       0,
                       &arguments});
    }
  }

  Commands commands_;
  std::vector<Handle> nodes_;
  Owner graph_{nullptr, api().destroy_graph.unchecked};
  Owner instance_{nullptr, api().destroy_instance.unchecked};
};

class CudaStream final : public Stream {
 public:
  CudaStream(Handle context, std::optional<void*> given)
      : context_(context), stream_(given.value_or(nullptr)), is_own_(!given) {
    constexpr unsigned kNonBlocking = 1;
    const InContext scope(context_);
    if (is_own_) api().create_stream(&stream_, kNonBlocking);
  }

  ~CudaStream() override {
    const InContext scope(context_);
    graphs_.clear();
    if (is_own_) api().destroy_stream.unchecked(stream_);
  }

  void submit(const Commands& commands) override {
    const InContext scope(context_);
    const auto known =
        std::ranges::find_if(graphs_, [&](const Graph& graph) { return graph.has_kernels_of(commands); });
    if (known == graphs_.end()) {
      // The driver frees a graph that is still running once it has finished.
      if (graphs_.size() == kMostRecordings) graphs_.pop_back();
      graphs_.emplace_front(commands);
    } else {
      graphs_.splice(graphs_.begin(), graphs_, known);
      try {
        graphs_.front().update(commands);
      } catch (const Error&) {
        graphs_.pop_front();
        throw;
      }
    }
    graphs_.front().launch(stream_);
  }

  void wait() override {
    const InContext scope(context_);
    api().wait_for_stream(stream_);
  }

  std::function<void()> mark() override {
    constexpr unsigned kSleepsAndKeepsNoTime = 1 | 2;
    const InContext scope(context_);
    Handle made = nullptr;
    api().create_event(&made, kSleepsAndKeepsNoTime);
    const std::shared_ptr<void> event(made, [context = context_](Handle done) {
      const InContext inner(context);
      api().destroy_event.unchecked(done);
    });
    api().record_event(made, stream_);
    return [event, context = context_] {
      const InContext inner(context);
      api().wait_for_event(event.get());
    };
  }

 private:
  Handle context_;
  Handle stream_;
  bool is_own_;
  std::list<Graph> graphs_;  // the latest first
};

}  // namespace

std::unique_ptr<Stream> make_stream(Handle context, std::optional<void*> given) {
  return std::make_unique<CudaStream>(context, given);
}

}  // namespace kaon::gpu::cuda
