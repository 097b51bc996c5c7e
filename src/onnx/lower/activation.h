#pragma once

#include <optional>
#include <string_view>

#include "onnx/lower/formula.h"

namespace kaon::onnx {

// An activation's parameters. One that is not given takes the operator's default.
struct ActivationParameters {
  std::optional<float> alpha;
  std::optional<float> beta;
};

// The activation of this ONNX name, for the operators that name one in an attribute.
Formula activate(std::string_view name, const Formula& x, const ActivationParameters& parameters = {});

// GELU in its form with tanh.
Formula approximate_gelu(const Formula& x);

}  // namespace kaon::onnx
