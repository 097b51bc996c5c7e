#include "onnx/tap.h"

#include "graph/host_operation.h"

namespace kaon::onnx {
namespace {

class Tap final : public graph::HostOperation {
 public:
  Tap(std::shared_ptr<const Tracer> tracer, ModelNode node, std::string_view output)
      : tracer_(std::move(tracer)), node_(std::move(node)), output_(output) {}

  std::string_view name() const override { return "Trace"; }
  bool varies() const override { return true; }
  bool has_effects() const override { return true; }
  void run(std::span<const TensorView> inputs, OutputAllocator& /*results*/) const override {
    if (*tracer_) (*tracer_)({node_, output_, inputs[0]});
  }

 private:
  std::shared_ptr<const Tracer> tracer_;
  ModelNode node_;
  std::string output_;
};

}  // namespace

void Taps::add(graph::Builder& builder, const ModelNode& node, std::string_view name,
               graph::Value value) const {
  builder.host(std::make_shared<const Tap>(tracer_, node, name), {value}, {});
}

}  // namespace kaon::onnx
