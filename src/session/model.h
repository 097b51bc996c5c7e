#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kaon/session.h"
#include "session/profiler.h"
#include "session/variants.h"

namespace kaon {
namespace gpu {
struct Settings;
}

// All that is immutable in a session.
struct Model {
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  Metadata metadata;
  DataType lowest_precision;
  kernels::Isa isa;
  std::size_t memory_limit;
  // One of these two is empty.
  Compiled compiled{};
  std::unique_ptr<const Variants> variants{};
  cpu::Threads threads{};
  std::shared_ptr<const gpu::Settings> gpu{};  // null on the CPU
  Placement placement{};
  std::vector<TensorInfo> overridable{};
  // Beside `compiled`, for the calls that feed one of those. Null if the model's source was not kept.
  std::unique_ptr<const Variants> overriding{};
  bool returns_made_text = false;        // see kept_text.h
  std::unique_ptr<Profiler> profiler{};  // if the options ask for one
};

// Returns the instruction set to use.
kernels::Isa check_options(const SessionOptions& options);
// Where a model file finds its external data.
onnx::DataSource data_source_of(const std::filesystem::path& model, const SessionOptions& options);

Model load_model(const std::filesystem::path& path, const SessionOptions& options);
Model load_model(std::span<const std::byte> bytes, const SessionOptions& options);

}  // namespace kaon
