#include "kaon/context.h"

#include "session/caller_buffers.h"
#include "session/errands.h"
#include "session/outputs.h"
#include "session/session_impl.h"

namespace kaon {

class Context::Impl {
 public:
  explicit Impl(std::shared_ptr<const Session::Impl> given)
      : session(std::move(given)), runner(session->model), outputs(session->model.outputs.size()) {}

  std::shared_ptr<const Session::Impl> session;
  Runner runner;
  ReusedOutputs outputs;
  Errands errands;
};

Context::Context(const Session& session) : impl_(std::make_unique<Impl>(session.impl_)) {}
Context::Context(Context&& other) noexcept = default;
Context& Context::operator=(Context&& other) noexcept = default;
Context::~Context() = default;

void Context::run(std::span<const Input> inputs, std::span<OutputBuffer> outputs) {
  CallerBuffers buffers(impl_->session->model, inputs, outputs);
  impl_->runner.run(inputs, buffers);
}

void Context::run(std::span<const Input> inputs, OutputAllocator& outputs) {
  impl_->runner.run(inputs, outputs);
}

std::span<const TensorView> Context::run(std::span<const Input> inputs) {
  impl_->outputs.prepare_for(inputs);
  impl_->runner.run(inputs, impl_->outputs);
  return impl_->outputs.views();
}

void Context::run_async(std::span<const Input> inputs, std::span<OutputBuffer> outputs, Completion done) {
  std::vector<std::pair<std::string, TensorView>> kept;
  for (const Input& input : inputs) kept.emplace_back(input.name, input.tensor);
  const auto job = [&impl = *impl_, kept = std::move(kept), outputs] {
    std::vector<Input> named;
    named.reserve(kept.size());
    for (const auto& [name, tensor] : kept) named.push_back({name, tensor});
    CallerBuffers buffers(impl.session->model, named, outputs);
    impl.runner.run(named, buffers);
  };
  impl_->errands.add(job, std::move(done));
}

void Context::cancel() noexcept { impl_->runner.set_cancelled(true); }
void Context::resume() noexcept { impl_->runner.set_cancelled(false); }

std::size_t Context::scratch_bytes() const { return impl_->runner.scratch_bytes(); }
Traffic Context::traffic() const { return impl_->runner.traffic(); }

}  // namespace kaon
