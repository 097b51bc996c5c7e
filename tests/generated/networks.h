// The networks of support/networks.h as generated code. writer/main.cc prints the definitions.
#pragma once

#include <span>
#include <string>

#include "kaon/standalone.h"

namespace kaon::test {

// Runs the network of this name, and returns its first output.
Tensor run_generated(const std::string& name, std::span<const TensorView> inputs);

template <class Session>
Tensor first_output(std::span<const TensorView> inputs) {
  standalone::Workspace workspace;
  return Tensor(Session().run(workspace, inputs)[0]);
}

}  // namespace kaon::test
