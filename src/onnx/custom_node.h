#pragma once

#include <memory>

#include "kaon/custom_operator.h"
#include "onnx/node_context.h"

namespace kaon::onnx {

// Lowers a node to a Host that runs `custom`.
Operands lower_custom(const std::shared_ptr<const CustomOperator>& custom, const proto::Node& source,
                      const NodeContext& node);

}  // namespace kaon::onnx
