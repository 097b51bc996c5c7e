// Shows the values of a model's nodes to SessionOptions::tracer, each as soon as a run has computed it.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "graph/builder.h"
#include "kaon/session.h"

namespace kaon::onnx {

using Tracer = std::function<void(const TracedValue&)>;

class Taps {
 public:
  explicit Taps(Tracer tracer) : tracer_(std::make_shared<Tracer>(std::move(tracer))) {}

  bool is_on() const { return *tracer_ != nullptr; }
  void add(graph::Builder& builder, const ModelNode& node, std::string_view name, graph::Value value) const;
  // For the graph of a question, whose nodes the model itself computes again.
  void mute() { *tracer_ = nullptr; }

 private:
  std::shared_ptr<Tracer> tracer_;
};

}  // namespace kaon::onnx
