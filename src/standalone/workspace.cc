#include "kaon/standalone.h"
#include "standalone/model.h"
#include "standalone/run.h"

namespace kaon::standalone {

Workspace::Workspace() = default;
Workspace::Workspace(Workspace&& other) noexcept = default;
Workspace::~Workspace() = default;

// A run goes before the program that it refers to.
Workspace& Workspace::operator=(Workspace&& other) noexcept {
  runs_ = std::move(other.runs_);
  model_ = std::move(other.model_);
  return *this;
}

void Workspace::start(const std::shared_ptr<const Model>& model) {
  std::vector<std::unique_ptr<Run>> runs;
  runs.reserve(model->nodes_.size());
  for (const Model::Node& node : model->nodes_)
    runs.push_back(node.program ? std::make_unique<Run>(*node.program, nullptr, model->profiler()) : nullptr);
  runs_ = std::move(runs);
  model_ = model;
}

std::size_t Workspace::scratch_bytes() const {
  std::size_t total = 0;
  for (const std::unique_ptr<Run>& run : runs_) total += run ? run->scratch_bytes() : 0;
  return total;
}

}  // namespace kaon::standalone
