#pragma once

#include <array>
#include <cstdint>

namespace kaon {

// One direction of a recurrent layer. The equations and the order of the gates are ONNX's.
struct Recurrence {
  // A LinearGru applies its reset gate after the product with the weights, and a Gru before it.
  enum class Cell : std::uint8_t { Simple, Lstm, Gru, LinearGru };

  struct Activation {
    enum class Kind : std::uint8_t { Sigmoid, Tanh, Relu, HardSigmoid };

    Kind kind = Kind::Tanh;
    float alpha = 0;
    float beta = 0;
    bool operator==(const Activation&) const = default;
  };

  Cell cell = Cell::Simple;
  std::array<Activation, 3> activations{};  // f, g and h, as far as the cell has them
  bool reverse = false;
  bool keeps_steps = false;  // the result holds the output of every step

  int gate_count() const { return cell == Cell::Simple ? 1 : (cell == Cell::Lstm ? 4 : 3); }
  int state_count() const { return cell == Cell::Lstm ? 2 : 1; }
  bool operator==(const Recurrence&) const = default;
};

}  // namespace kaon
