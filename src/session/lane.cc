#include "kaon/lane.h"

#include <algorithm>

#include "base/fail.h"
#include "gpu/channel.h"
#include "gpu/settings.h"
#include "session/caller_buffers.h"
#include "session/errands.h"
#include "session/session_impl.h"

namespace kaon {
namespace {

const gpu::Settings& gpu_of(const Model& model) {
  if (!model.gpu) invalid_argument("a lane needs a session on a GPU, and this one is on the CPU");
  return *model.gpu;
}

// A GPU stops for good at a misaligned address.
void require_usable(const TensorView& tensor, std::string_view role, std::string_view name) {
  if (tensor.type() == DataType::String)
    unsupported(role, " '", name, "' holds strings, which a lane cannot have");
  if (gpu::address_of(tensor.data()) % size_of(tensor.type()) == 0) return;
  invalid_argument(role, " '", name, "' is not aligned for ", tensor.type());
}

}  // namespace

class Lane::Impl {
 public:
  Impl(std::shared_ptr<const Session::Impl> given, std::optional<void*> stream)
      : session(std::move(given)),
        model(session->model),
        memory(model.memory_limit),
        channel(*gpu_of(model).device, gpu_of(model).cache, stream),
        overridable(model.variants ? model.overridable : std::span<const TensorInfo>()),
        ordered(model.inputs.size() + overridable.size()) {
    const Facilities facilities{model.threads, memory, nullptr, nullptr, &channel, true};
    if (model.variants) {
      variants.emplace(*model.variants, facilities);
    } else {
      execution.emplace(model.compiled, facilities);
    }
  }
  // The weights of a variant may go with `variants`.
  ~Impl() { channel.drain(); }

  std::shared_ptr<const Session::Impl> session;
  const Model& model;
  MemoryAccount memory;
  gpu::Channel channel;
  // One of these two is empty.
  std::optional<Executor> execution;
  std::optional<VariantExecution> variants;
  std::span<const TensorInfo> overridable;
  std::vector<const TensorView*> ordered;
  Errands errands;
};

Lane::Lane(const Session& session) : impl_(std::make_unique<Impl>(session.impl_, std::nullopt)) {}
Lane::Lane(const Session& session, void* stream) : impl_(std::make_unique<Impl>(session.impl_, stream)) {}
Lane::Lane(Lane&& other) noexcept = default;
Lane& Lane::operator=(Lane&& other) noexcept = default;
Lane::~Lane() = default;

Lane::Needs Lane::needs(std::span<const Input> inputs) const {
  put_in_order(impl_->model.inputs, inputs, impl_->ordered, impl_->overridable);
  return impl_->execution ? impl_->execution->needs(impl_->ordered) : impl_->variants->needs(impl_->ordered);
}

void Lane::enqueue(std::span<const Input> inputs, std::span<OutputBuffer> outputs, const Scratch& scratch) {
  put_in_order(impl_->model.inputs, inputs, impl_->ordered, impl_->overridable);
  CallerBuffers buffers(impl_->model, inputs, outputs);
  for (const Input& input : inputs) require_usable(input.tensor, "input", input.name);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    require_usable(outputs[i].view(), "output", impl_->model.outputs[i].name);
  impl_->channel.begin_run(&scratch);
  impl_->execution ? impl_->execution->run(impl_->ordered, buffers)
                   : impl_->variants->run(impl_->ordered, buffers);
}

void Lane::run_async(std::span<const Input> inputs, std::span<OutputBuffer> outputs, const Scratch& scratch,
                     Completion done) {
  std::function<void()> finish;
  try {
    enqueue(inputs, outputs, scratch);
    finish = impl_->channel.mark();
  } catch (const Error& error) {
    finish = [error] { throw Error(error); };
  }
  impl_->errands.add(std::move(finish), std::move(done));
}

void Lane::wait() {
  impl_->channel.drop_unsent();
  impl_->channel.wait();
}

std::shared_ptr<void> Lane::allocate(std::size_t bytes) const {
  struct Owner {
    std::shared_ptr<gpu::Device> device;
    std::unique_ptr<gpu::Memory> memory;
  };
  const std::shared_ptr<gpu::Device>& device = impl_->model.gpu->device;
  const auto owner = std::make_shared<Owner>(
      device, device->allocate(std::max<std::size_t>(bytes, 1), gpu::Device::Place::Device));
  return {owner, gpu::pointer_to(owner->memory->address)};
}

void Lane::upload(void* device, const void* host, std::size_t bytes) {
  impl_->channel.begin_run();
  impl_->channel.upload(gpu::address_of(device), host, bytes);
  impl_->channel.wait();
}

void Lane::download(void* host, const void* device, std::size_t bytes) {
  impl_->channel.begin_run();
  impl_->channel.download(host, gpu::address_of(device), bytes);
  impl_->channel.wait();
}

Traffic Lane::traffic() const { return impl_->channel.traffic(); }
std::size_t Lane::scratch_bytes() const { return impl_->channel.scratch_bytes(); }

}  // namespace kaon
