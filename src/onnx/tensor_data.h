// From a tensor's message to its elements. Each is copied once, after its size has been checked.
#pragma once

#include "kaon/tensor.h"
#include "onnx/external_data.h"
#include "onnx/proto.h"

namespace kaon::onnx {

Tensor load_tensor(const proto::Tensor& source, ExternalData& external);
// As a dense tensor.
Tensor load_tensor(const proto::SparseTensor& source, ExternalData& external);

}  // namespace kaon::onnx
