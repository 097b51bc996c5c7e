#include "kaon/context.h"

#include "base/fail.h"
#include "base/overlap.h"
#include "session/outputs.h"
#include "session/session_impl.h"

namespace kaon {

class Context::Impl {
 public:
  explicit Impl(std::shared_ptr<const Session::Impl> given)
      : session(std::move(given)), runner(session->model), outputs(session->model.outputs.size()) {}

  // Hands out the caller's buffers, if they fit.
  class Buffers final : public OutputAllocator {
   public:
    Buffers(const Model& model, std::span<const Input> inputs, std::span<OutputBuffer> buffers)
        : model_(model), inputs_(inputs), buffers_(buffers) {
      if (buffers.size() != model.outputs.size()) {
        invalid_argument(buffers.size(), " output buffers were given, expected ", model.outputs.size());
      }
    }

    void* allocate(std::size_t output, DataType type, const Shape& shape) override {
      OutputBuffer& buffer = buffers_[output];
      const auto reject = [&](const auto&... reason) {
        invalid_argument("the buffer for output '", model_.outputs[output].name, "' ", reason...);
      };
      if (buffer.type_ != type) reject("has type ", buffer.type_, ", expected ", type);
      if (buffer.capacity_ < static_cast<std::size_t>(shape.element_count())) {
        reject("holds ", buffer.capacity_, " elements, too few for shape ", to_string(shape));
      }
      buffer.shape_ = shape;
      const TensorView written = buffer.view();
      for (const Input& input : inputs_) {
        if (overlap(written, input.tensor)) reject("overlaps input '", input.name, "'");
      }
      return buffer.data_;
    }

   private:
    const Model& model_;
    std::span<const Input> inputs_;
    std::span<OutputBuffer> buffers_;
  };

  std::shared_ptr<const Session::Impl> session;
  Runner runner;
  ReusedOutputs outputs;
};

Context::Context(const Session& session) : impl_(std::make_unique<Impl>(session.impl_)) {}
Context::Context(Context&& other) noexcept = default;
Context& Context::operator=(Context&& other) noexcept = default;
Context::~Context() = default;

void Context::run(std::span<const Input> inputs, std::span<OutputBuffer> outputs) {
  Impl::Buffers buffers(impl_->session->model, inputs, outputs);
  impl_->runner.run(inputs, buffers);
}

void Context::run(std::span<const Input> inputs, OutputAllocator& outputs) {
  impl_->runner.run(inputs, outputs);
}

std::span<const TensorView> Context::run(std::span<const Input> inputs) {
  impl_->outputs.avoid(inputs);
  impl_->runner.run(inputs, impl_->outputs);
  return impl_->outputs.views();
}

void Context::cancel() noexcept { impl_->runner.set_cancelled(true); }
void Context::resume() noexcept { impl_->runner.set_cancelled(false); }

std::size_t Context::scratch_bytes() const { return impl_->runner.scratch_bytes(); }

}  // namespace kaon
