#include "kaon/session.h"

#include "base/fail.h"
#include "session/outputs.h"
#include "session/session_impl.h"

namespace kaon {
namespace {

Ledger& ledger_of(const Model& model) {
  if (!model.profiler) invalid_argument("the session was loaded without the option 'profile'");
  return model.profiler->ledger();
}

}  // namespace

std::string_view version() { return KAON_VERSION; }

void Session::Impl::run(std::span<const Input> inputs, OutputAllocator& outputs) const {
  const auto run = [&](Runner& runner) {
    runner.run(inputs, outputs);
    if (model.returns_made_text) text_of_this_thread() = runner.take_text();
  };
  runners_.lend(run, model);
}

Session::Session(const std::filesystem::path& model, const SessionOptions& options)
    : impl_(std::make_shared<Impl>(load_model(model, options))) {}

Session::Session(std::span<const std::byte> model, const SessionOptions& options)
    : impl_(std::make_shared<Impl>(load_model(model, options))) {}

const std::vector<TensorInfo>& Session::inputs() const { return impl_->model.inputs; }
const std::vector<TensorInfo>& Session::outputs() const { return impl_->model.outputs; }
const std::vector<TensorInfo>& Session::overridable_initializers() const { return impl_->model.overridable; }
const Metadata& Session::metadata() const { return impl_->model.metadata; }
std::string_view Session::isa() const { return name_of(impl_->model.isa); }
DataType Session::lowest_precision() const { return impl_->model.lowest_precision; }

const Placement& Session::placement() const {
  const Model& model = impl_->model;
  const Placement* latest = model.variants ? model.variants->placements().shown() : nullptr;
  return latest != nullptr ? *latest : model.placement;
}

Profile Session::profile() const {
  Profile profile = ledger_of(impl_->model).read();
  profile.device = placement().device.id;
  profile.isa = isa();
  return profile;
}

void Session::reset_profile() const { ledger_of(impl_->model).reset(); }

std::vector<Tensor> Session::run(std::span<const Input> inputs) const {
  FreshOutputs fresh(outputs().size());
  impl_->run(inputs, fresh);
  return fresh.take();
}

void Session::run(std::span<const Input> inputs, OutputAllocator& outputs) const {
  impl_->run(inputs, outputs);
}

}  // namespace kaon
