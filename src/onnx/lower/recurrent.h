// One direction of an RNN, a GRU or an LSTM, after the product with its input.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/recurrence.h"
#include "onnx/lower/activation.h"
#include "onnx/region.h"

namespace kaon::onnx {

struct NamedActivation {
  std::string_view name;
  ActivationParameters parameters{};
};

// A value that the layer lacks is null.
struct RecurrentPass {
  Recurrence recurrence;  // without the activations
  std::vector<NamedActivation> activations;
  std::optional<float> clip;
  bool couples_gates = false;  // an LSTM forgets what its input gate replaces

  graph::Value inputs = nullptr;          // [batch, steps, gates * n], with the biases
  graph::Value weights = nullptr;         // [gates * n, n]
  graph::Value candidate_bias = nullptr;  // [n], for a LinearGru
  graph::Value peepholes = nullptr;       // [3 * n]
  graph::Value lengths = nullptr;         // int64 [batch]
  graph::Values initial;                  // each [batch, n]
};

// Returns the final states, and then, if they are kept, the steps' outputs [batch, steps, n].
// The usual layers become the core Recurrent, and all others a Loop over ONNX's equations.
graph::Values run_pass(Region& region, const RecurrentPass& pass);

}  // namespace kaon::onnx
