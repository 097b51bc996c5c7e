#include "kaon/standalone.h"
#include "standalone/run.h"

namespace kaon::standalone {

Workspace::Workspace() = default;
Workspace::Workspace(Workspace&& other) noexcept = default;
Workspace::~Workspace() = default;

// A run goes before the program that it refers to.
Workspace& Workspace::operator=(Workspace&& other) noexcept {
  run_ = std::move(other.run_);
  program_ = std::move(other.program_);
  return *this;
}

void Workspace::start(const std::shared_ptr<const Program>& program) {
  run_ = std::make_unique<Run>(*program);
  program_ = program;
}

std::size_t Workspace::scratch_bytes() const { return run_ ? run_->scratch_bytes() : 0; }

}  // namespace kaon::standalone
