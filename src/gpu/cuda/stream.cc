// A submission is a CUDA graph. Other sizes or addresses change its nodes, which leaves earlier launches
// alone.
#include "gpu/cuda/stream.h"

#include <algorithm>
#include <list>
#include <span>

namespace kaon::gpu::cuda {
namespace {

const Api& api() { return Api::get(); }

// What only a profile needs of the driver.
struct TimingApi {
  static const TimingApi& get() {
    static const TimingApi functions;
    return functions;
  }

  Api::Function<Handle*, Handle, const Handle*, std::size_t, Handle> add_event_node{
      api().library, "cuGraphAddEventRecordNode"};
  Api::Function<float*, Handle, Handle> milliseconds_between{api().library, "cuEventElapsedTime"};
};

class Graph {
 public:
  // If it is timed, it records an event before the first kernel and after each.
  Graph(const Commands& commands, bool is_timed) : commands_(commands), nodes_(commands.kernels.size()) {
    Handle made = nullptr;
    api().create_graph(&made, 0);
    graph_.reset(made);
    Handle last = is_timed ? add_event(nullptr) : nullptr;
    for_each_node([&](std::size_t i, std::size_t /*first*/, const KernelNode& node) {
      api().add_node(&nodes_[i], graph_.get(), last == nullptr ? nullptr : &last, last == nullptr ? 0 : 1,
                     &node);
      last = is_timed ? add_event(nodes_[i]) : nodes_[i];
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

  // Of a timed launch that has finished. Neighbours are compared, since the driver answers in a float.
  std::vector<double> ends() const {
    std::vector<double> seconds;
    for (std::size_t i = 1; i < events_.size(); ++i) {
      float milliseconds = 0;
      TimingApi::get().milliseconds_between(&milliseconds, events_[i - 1].get(), events_[i].get());
      seconds.push_back((i == 1 ? 0 : seconds.back()) + milliseconds / 1e3);
    }
    return seconds;
  }

 private:
  using Owner = std::unique_ptr<void, int (*)(Handle)>;

  // Returns its node.
  Handle add_event(Handle after) {
    Handle event = nullptr, node = nullptr;
    api().create_event(&event, 0);
    events_.emplace_back(event, api().destroy_event.unchecked);
    TimingApi::get().add_event_node(&node, graph_.get(), after == nullptr ? nullptr : &after,
                                    after == nullptr ? 0 : 1, event);
    return node;
  }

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
  std::vector<Owner> events_;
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
      graphs_.emplace_front(commands, is_timed_);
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

  std::vector<double> run_timed(const Commands& commands) override {
    is_timed_ = true;
    submit(commands);
    wait();
    const InContext scope(context_);
    return graphs_.front().ends();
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
  bool is_timed_ = false;
  std::list<Graph> graphs_;  // the latest first
};

}  // namespace

std::unique_ptr<Stream> make_stream(Handle context, std::optional<void*> given) {
  return std::make_unique<CudaStream>(context, given);
}

}  // namespace kaon::gpu::cuda
