// RNN, GRU and LSTM: their attributes, their layouts, and the product with the input, which needs no loop.
#include "onnx/lower/recurrent.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "onnx/lower/common.h"

namespace kaon::onnx {
namespace {

using Cell = Recurrence::Cell;

// The inputs. The second initial state follows the first.
constexpr std::size_t kX = 0, kW = 1, kR = 2, kBias = 3, kLengths = 4, kInitial = 5, kPeepholes = 7;

struct KnownActivation {
  std::string_view name;
  int parameters;
};

// Those that ONNX allows. Exporters differ in case.
const KnownActivation& find_activation(std::string_view name) {
  static constexpr auto kKnown = std::to_array<KnownActivation>({{"Affine", 2},
                                                                 {"Elu", 1},
                                                                 {"HardSigmoid", 2},
                                                                 {"LeakyRelu", 1},
                                                                 {"Relu", 0},
                                                                 {"ScaledTanh", 2},
                                                                 {"Sigmoid", 0},
                                                                 {"Softplus", 0},
                                                                 {"Softsign", 0},
                                                                 {"Tanh", 0},
                                                                 {"ThresholdedRelu", 1}});
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  const auto* found = std::ranges::find_if(kKnown, [&](const KnownActivation& known) {
    return std::ranges::equal(known.name, name, {}, lower, lower);
  });
  if (found == kKnown.end()) invalid_model("the activation '", name, "' is unknown");
  return *found;
}

// Only the activations that have an alpha or a beta use one up.
std::vector<NamedActivation> activations_of(const NodeContext& node, Cell cell, int direction) {
  std::vector<NamedActivation> defaults{{"Sigmoid"}, {"Tanh"}};
  if (cell == Cell::Simple) defaults = {{"Tanh"}};
  if (cell == Cell::Lstm) defaults.push_back({"Tanh"});
  const auto names = node.strings_attribute("activations");
  if (names.empty()) return defaults;
  const std::size_t needed = defaults.size() * (direction + 1);
  if (names.size() < needed) invalid_model("there are ", names.size(), " activations, expected ", needed);

  std::array lists{node.floats_attribute("activation_alpha"), node.floats_attribute("activation_beta")};
  std::vector<NamedActivation> activations;
  for (const std::string_view name : names.first(needed)) {
    const KnownActivation& known = find_activation(name);
    const auto take = [&](int parameter) -> std::optional<float> {
      std::span<const float>& list = lists[parameter];
      if (parameter >= known.parameters || list.empty()) return std::nullopt;
      return std::exchange(list, list.subspan(1)).front();
    };
    activations.push_back({known.name, {take(0), take(1)}});
  }
  return {activations.end() - std::ssize(defaults), activations.end()};
}

class Layer {
 public:
  Layer(NodeContext& node, Cell cell)
      : node_(node),
        b_(node.builder()),
        recurrence_{.cell = cell, .keeps_steps = node.has_output(0)},
        batch_first_(node.flag("layout")),
        x_(batch_first_ ? node.input(kX, 3) : b_.move_axis(node.input(kX, 3), 1, 0)),
        size_(node.has_attribute("hidden_size") ? node.int_attribute("hidden_size")
                                                : node.input(kR, 3)->shape[2]),
        gates_(size_ * recurrence_.gate_count()) {}

  void lower() {
    const std::size_t order = node_.choice("direction", {"forward", "reverse", "bidirectional"});
    const int directions = order == 2 ? 2 : 1;
    check_inputs(directions);
    // Every result has the batch first, and the directions before the last axis.
    std::vector<Values> results(recurrence_.state_count() + 1);
    for (int direction = 0; direction < directions; ++direction) {
      const RecurrentPass pass = make_pass(direction, order == 1 || direction == 1);
      const Values values = run_pass(node_.region(), pass);
      for (std::size_t i = 0; i < values.size(); ++i) {
        const Value value = i < pass.initial.size() ? zero_unless_run(values[i], pass.lengths) : values[i];
        results[i].push_back(b_.unsqueeze(value, value->rank() - 1));
      }
    }
    for (int state = 0; state < recurrence_.state_count(); ++state) {
      const Value final = b_.concat(results[state], 1);
      node_.set_output(1 + state, batch_first_ ? final : b_.move_axis(final, 0, 1));
    }
    if (!recurrence_.keeps_steps) return;
    const Value steps = b_.concat(results.back(), 2);
    node_.set_output(0, batch_first_ ? steps : b_.move_axis(steps, 0, 2));
  }

 private:
  void check_inputs(int directions) const {
    const Dim batch = x_->shape[0];
    const auto check = [&](std::size_t index, const Dims& shape, std::string_view name) {
      if (!node_.has_input(index)) return;
      require_shape(b_, node_.input(index), shape, name);
      if (index != kLengths && node_.input_type(index) != node_.input_type(kX)) {
        invalid_model(name, " is ", node_.input_type(index), ", expected ", node_.input_type(kX));
      }
    };
    if (!is_floating(x_->type)) invalid_model("X is ", x_->type, ", expected a floating-point type");
    const Dims state = batch_first_ ? Dims{batch, directions, size_} : Dims{directions, batch, size_};
    check(kW, {directions, gates_, x_->shape[2]}, "W");
    check(kR, {directions, gates_, size_}, "R");
    check(kBias, {directions, gates_ * 2}, "B");
    check(kLengths, {batch}, "sequence_lens");
    check(kInitial, state, "initial_h");
    check(kInitial + 1, state, "initial_c");
    check(kPeepholes, {directions, size_ * 3}, "P");
  }

  Value checked_lengths() const {
    if (!node_.has_input(kLengths)) return nullptr;
    const Formula lengths(b_, b_.cast(node_.input(kLengths), DataType::Int64));
    const auto extreme = [&](Combine combine) { return Formula(b_, b_.reduce(combine, lengths, {0})); };
    const Dims ends =
        b_.read_elements(b_.concat({extreme(Combine::Min).at_most(0), extreme(Combine::Max).at_least(0)}, 0));
    b_.require_equal(ends[0], 0, "a negative length in sequence_lens");
    b_.require_at_most(ends[1], x_->shape[1], "a length in sequence_lens");
    return lengths;
  }

  // As in ONNX Runtime, a sequence of length 0 does not hand its initial state on.
  Value zero_unless_run(Value state, Value lengths) const {
    if (lengths == nullptr) return state;
    return where(Formula(b_, b_.unsqueeze(lengths, 1)) > 0, {b_, state}, 0);
  }

  RecurrentPass make_pass(int direction, bool reverse) const {
    const auto own = [&](std::size_t index, int axis = 0) {
      return pick(b_, node_.input(index), axis, direction);
    };
    RecurrentPass pass;
    pass.recurrence = recurrence_;
    pass.recurrence.reverse = reverse;
    pass.activations = activations_of(node_, recurrence_.cell, direction);
    if (node_.has_attribute("clip")) pass.clip = node_.float_attribute("clip");
    pass.couples_gates = node_.flag("input_forget");
    pass.inputs = b_.matmul(x_, swap_last_axes(b_, own(kW)));
    pass.weights = own(kR);
    pass.candidate_bias = filled(b_, 0, x_->type, {size_});
    if (node_.has_input(kBias)) {
      Value recurrent = b_.slice(own(kBias), 0, gates_, gates_);
      if (recurrence_.cell == Cell::LinearGru) {
        const Value zeros = std::exchange(pass.candidate_bias, b_.slice(recurrent, 0, size_ * 2, size_));
        recurrent = b_.concat({b_.slice(recurrent, 0, 0, size_ * 2), zeros}, 0);
      }
      pass.inputs = b_.add(pass.inputs, b_.add(b_.slice(own(kBias), 0, 0, gates_), recurrent));
    }
    if (node_.has_input(kPeepholes)) pass.peepholes = own(kPeepholes);
    pass.lengths = checked_lengths();
    const Dims state_shape{x_->shape[0], size_};
    for (int state = 0; state < recurrence_.state_count(); ++state) {
      pass.initial.push_back(node_.has_input(kInitial + state) ? own(kInitial + state, batch_first_ ? 1 : 0)
                                                               : filled(b_, 0, x_->type, state_shape));
    }
    return pass;
  }

  NodeContext& node_;
  Builder& b_;
  Recurrence recurrence_;
  bool batch_first_;
  Value x_;  // [batch, steps, features]
  Dim size_;
  Dim gates_;
};

template <Cell kCell>
Value layer(NodeContext& node, Builder&) {
  Layer(node, kCell == Cell::Gru && node.flag("linear_before_reset") ? Cell::LinearGru : kCell).lower();
  return nullptr;
}

}  // namespace

Family recurrent_family() {
  return {"Recurrent layers",
          {
              {kOnnx, "GRU", 1, layer<Cell::Gru>},
              {kOnnx, "LSTM", 1, layer<Cell::Lstm>},
              {kOnnx, "RNN", 1, layer<Cell::Simple>},
          }};
}

}  // namespace kaon::onnx
