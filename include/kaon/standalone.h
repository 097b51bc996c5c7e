// What the header of a generated model uses. It belongs to the kernel library, kaon::kernels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "kaon/error.h"
#include "kaon/tensor.h"

namespace kaon::standalone {

class Program;
class Run;

// The elements of an output, dense and row-major. They belong to the workspace, until its next call.
template <class T, std::size_t kRank>
struct Output : std::span<const T> {
  std::array<std::int64_t, kRank> shape;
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

  // For generated code. With another program than last time it starts afresh.
  Run& run_of(const std::shared_ptr<const Program>& program) {
    if (program != program_) start(program);
    return *run_;
  }

 private:
  void start(const std::shared_ptr<const Program>& program);

  std::shared_ptr<const Program> program_;
  std::unique_ptr<Run> run_;
};

}  // namespace kaon::standalone
