// From a tensor's message to its elements. Each is copied once, after its size has been checked.
#pragma once

#include <memory>

#include "kaon/tensor.h"
#include "onnx/external_data.h"
#include "onnx/proto.h"

namespace kaon::onnx {

Tensor load_tensor(const proto::Tensor& source, ExternalData& external);
// Integers of 2 or 4 bits as int8 or uint8. Null for any other type.
std::shared_ptr<const Tensor> load_widened(const proto::Tensor& source, ExternalData& external);
// As a dense tensor.
Tensor load_tensor(const proto::SparseTensor& source, ExternalData& external);

}  // namespace kaon::onnx
