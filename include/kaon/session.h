#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kaon/export.h"
#include "kaon/limits.h"
#include "kaon/model_node.h"
#include "kaon/output_allocator.h"
#include "kaon/parallel_for.h"
#include "kaon/tensor.h"

namespace kaon {

// "0.1.0"
KAON_API std::string_view version();

enum class LogLevel { Debug, Info, Warning };
using Logger = std::function<void(LogLevel, std::string_view)>;

class CustomOperator;
struct Placement;
struct Profile;
struct VulkanDevice;

// An output of a node, as a run computes it. A 16-bit float comes as float32.
struct TracedValue {
  const ModelNode& node;
  std::string_view name;
  TensorView tensor;
};

// One change that the optimiser is about to make.
struct Rewrite {
  std::string_view pass;
  std::vector<ModelNode> nodes;  // that the value which it replaces came from
};

struct SessionOptions {
  // "cpu", "cuda" or "vulkan", a GPU by number as in "cuda:1", or "auto" for a GPU if there is one.
  std::string device = "cpu";
  // The most threads that one call may use.
  int threads = 1;
  // Lends those threads. Without it the session starts threads - 1 of its own.
  ParallelFor parallel_for;
  // "bf16" rounds the operands of matrix products where the CPU is then faster. Results then depend on the
  // CPU.
  std::string precision = "fp32";
  // Caps the instruction set: "avx512", "avx2", "neon" or "scalar". Empty takes the cap from KAON_ISA.
  std::string isa;
  // Off runs the graph as it was lowered, to tell a rewrite's fault from a kernel's.
  bool rewrite = true;
  // Where a model given as bytes finds its external data. A model given by path looks beside itself.
  std::filesystem::path external_data_folder;
  // Receives every message; the library itself prints nothing.
  Logger logger;
  // Lower messages are not even composed. Debug gives the rewritten graph and the plan.
  LogLevel log_level = LogLevel::Info;
  // The host's own operators. They come before Kaon's, and before the model's functions.
  std::vector<std::shared_ptr<const CustomOperator>> custom_operators{};
  // Off refuses a model of which a GPU would leave any operation to the CPU.
  bool cpu_fallback = true;
  // Where compiled GPU kernels are kept; empty for nowhere. Unset takes KAON_CACHE_DIR, or ~/.cache/kaon.
  std::optional<std::filesystem::path> kernel_cache{};
  // With the device "vulkan", the host's own device and queue.
  std::shared_ptr<const VulkanDevice> vulkan{};
  // Times every step, for Session::profile.
  bool profile = false;
  // The most spans that a profile keeps for its timeline.
  std::size_t profile_spans = 0;
  // Is shown each node's outputs, in every run and every iteration. They are valid until it returns.
  std::function<void(const TracedValue&)> tracer{};
  // Is asked before each rewrite, and may forbid it.
  std::function<bool(const Rewrite&)> allow_rewrite{};
  // The most bytes of the host's memory for one context's scratch, one output, or one constant that loading
  // computes. More is ErrorCode::OutOfMemory.
  std::size_t memory_limit = kDefaultMemoryLimit;
  // Keeps a copy of a model that has overridable initializers, so that a call can feed them. A model of up to
  // 1 MiB is kept anyway.
  bool overridable_initializers = false;
};

// An axis as the model declares it: a fixed size, or a size chosen per call, which may have a name.
struct Axis {
  std::optional<std::int64_t> size;
  std::string name;
};

struct TensorInfo {
  std::string name;
  DataType type = DataType::Float32;
  std::vector<Axis> shape;
  // Set for an output that the model declares as a sequence of maps (ZipMap). It is then a float32 matrix
  // with a row for each map, and these int64 or string keys name its columns.
  std::shared_ptr<const Tensor> map_keys{};
};

struct Metadata {
  std::string producer_name;
  std::string producer_version;
  std::string domain;
  std::string description;
  std::string graph_name;
  std::string graph_description;
  std::int64_t version = 0;
  std::map<std::string, std::string> custom;
};

struct Input {
  std::string_view name;
  TensorView tensor;
};

// The events of Session::run_many, for a host that keeps them in columns. Several threads call it at once,
// each for events of its own.
class KAON_API Batch {
 public:
  virtual ~Batch() = default;
  virtual std::size_t size() const = 0;
  // Appends an event's inputs to an empty list.
  virtual void get_inputs(std::size_t event, std::vector<Input>& inputs) = 0;
  // As OutputAllocator::allocate.
  virtual void* allocate(std::size_t event, std::size_t output, DataType type, const Shape& shape) = 0;
};

// A loaded model. It is immutable: any number of threads may run it at once, and copies share the weights.
class KAON_API Session {
 public:
  explicit Session(const std::filesystem::path& model, const SessionOptions& options = {});
  // The bytes are not needed after the constructor returns.
  explicit Session(std::span<const std::byte> model, const SessionOptions& options = {});

  const std::vector<TensorInfo>& inputs() const;
  const std::vector<TensorInfo>& outputs() const;
  // The initializers that the model also lists as inputs. A call may feed them, and the first to feed a set
  // of them compiles the model for it.
  const std::vector<TensorInfo>& overridable_initializers() const;
  const Metadata& metadata() const;
  // The instruction set in use.
  std::string_view isa() const;
  // The coarsest type that the model computes in: float32, a 16-bit float, or int8 if it is quantised.
  DataType lowest_precision() const;
  // The device, and what runs on it. See kaon/device.h.
  const Placement& placement() const;

  // Runs on a context borrowed from the session, and returns the outputs in the model's order.
  std::vector<Tensor> run(std::span<const Input> inputs) const;
  std::vector<Tensor> run(std::initializer_list<Input> inputs) const {
    return run(std::span(inputs.begin(), inputs.size()));
  }
  void run(std::span<const Input> inputs, OutputAllocator& outputs) const;

  // Runs events of any sizes, spread over the session's threads. Each gets the bits of a single call.
  // An error is that of the first event that fails, and gives its index.
  std::vector<std::vector<Tensor>> run_many(std::span<const std::vector<Input>> events) const;
  void run_many(Batch& events) const;

  // What has been measured since the last reset, if the options ask for it. See kaon/profile.h.
  Profile profile() const;
  void reset_profile() const;

 private:
  friend class Context;
  friend class Lane;
  class Impl;
  std::shared_ptr<const Impl> impl_;
};

}  // namespace kaon
