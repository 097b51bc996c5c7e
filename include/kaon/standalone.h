// What the header of a generated model uses. It belongs to the kernel library, kaon::kernels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "kaon/error.h"
#include "kaon/tensor.h"

namespace kaon::standalone {

class Model;
class Run;

// The elements of an output, dense and row-major. They belong to the workspace, until its next call.
template <class T, std::size_t kRank>
struct Output : std::span<const T> {
  std::array<std::int64_t, kRank> shape;
};

// The same, from a model whose structure depends on its inputs.
template <class T>
struct AnyRankOutput : std::span<const T> {
  Shape shape;
};

// The memory of one call at a time: keep one for each thread and session. Once it has seen its largest sizes,
// a call allocates nothing.
class Workspace {
 public:
  Workspace();
  Workspace(Workspace&& other) noexcept;
  Workspace& operator=(Workspace&& other) noexcept;
  ~Workspace();

  std::size_t scratch_bytes() const;

  // For generated code. With another model than last time it starts afresh.
  Run& run_of(const std::shared_ptr<const Model>& model, std::size_t program = 0) {
    if (model != model_) start(model);
    return *runs_[program];
  }

 private:
  void start(const std::shared_ptr<const Model>& model);

  std::shared_ptr<const Model> model_;
  std::vector<std::unique_ptr<Run>> runs_;
};

}  // namespace kaon::standalone
