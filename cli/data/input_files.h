#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kaon/session.h"
#include "support/console.h"

namespace kaon::cli {

// A place for each input of a model, in its order.
using InputSlots = std::vector<std::optional<Tensor>>;

// Reads the inputs that `arguments` give, in the model's types. An argument is NAME=FILE, a file, or a
// test case's data folder. Tensors of the last two match by name, else by position, else by being the
// only one for the only input left.
InputSlots read_input_files(std::span<const TensorInfo> inputs, std::span<const std::string> arguments,
                            Console& console);

}  // namespace kaon::cli
