// Each step is one product for all the sequences, and then the gates of each while its sums are in L1.
#include "kernels/recurrent.h"

#include <algorithm>

#include "kernels/simd/math.h"

HWY_BEFORE_NAMESPACE();
namespace kaon::kernels::KAON_ISA {
namespace {

using Activation = Recurrence::Activation;
using Cell = Recurrence::Cell;

HWY_INLINE Vector activate(const Activation& activation, Vector x) {
  if (activation.kind == Activation::Kind::Tanh) return tanh(x);
  if (activation.kind == Activation::Kind::Sigmoid) return sigmoid(x);
  if (activation.kind == Activation::Kind::Relu) return at_least(x, splat(0));
  return at_most(at_least(fma(x, splat(activation.alpha), splat(activation.beta)), splat(0)), splat(1));
}

// Calls `body(first, lanes)` for each vector of `count` elements.
template <class Body>
HWY_INLINE void each_vector(std::int64_t count, const Body& body) {
  std::int64_t first = 0;
  for (; first + kLanes <= count; first += kLanes) body(first, kLanes);
  if (first < count) body(first, count - first);
}

// One sequence at one step. Its states are padded to whole vectors.
struct Turn {
  const float* input;
  float* gates;
  float* hidden;
  float* second;  // an Lstm's cell, or a Gru's hidden state after the reset

  HWY_INLINE Vector sum(std::int64_t first, std::int64_t lanes) const {
    return hn::Add(load(input + first, lanes), load(gates + first, lanes));
  }
};

void open_gates(Activation f, Turn turn, std::int64_t count) {
  each_vector(count, [&](std::int64_t i, std::int64_t lanes)
                         KAON_LAMBDA { store(activate(f, turn.sum(i, lanes)), turn.gates + i, lanes); });
}

void update_simple(const RecurrentLayer& layer, Turn turn) {
  const Activation f = layer.recurrence.activations[0];
  each_vector(layer.hidden, [&](std::int64_t i, std::int64_t lanes)
                                KAON_LAMBDA { store(activate(f, turn.sum(i, lanes)), turn.hidden + i); });
}

void update_lstm(const RecurrentLayer& layer, Turn turn) {
  const std::int64_t size = layer.hidden;
  const Activation g = layer.recurrence.activations[1], h = layer.recurrence.activations[2];
  open_gates(layer.recurrence.activations[0], turn, 3 * size);
  const float *input = turn.gates, *output = input + size, *forget = output + size;
  // Two loops, since the chain through both activations is too long for the CPU to overlap many vectors.
  each_vector(size, [&](std::int64_t i, std::int64_t lanes) KAON_LAMBDA {
    const Vector kept = hn::Mul(load(forget + i, lanes), load(turn.second + i));
    store(fma(load(input + i, lanes), activate(g, turn.sum(3 * size + i, lanes)), kept), turn.second + i);
  });
  each_vector(size, [&](std::int64_t i, std::int64_t lanes) KAON_LAMBDA {
    store(hn::Mul(load(output + i, lanes), activate(h, load(turn.second + i))), turn.hidden + i);
  });
}

void reset_gru(const RecurrentLayer& layer, Turn turn) {
  const std::int64_t size = layer.hidden;
  open_gates(layer.recurrence.activations[0], turn, 2 * size);
  each_vector(size, [&](std::int64_t i, std::int64_t lanes) KAON_LAMBDA {
    store(hn::Mul(load(turn.gates + size + i, lanes), load(turn.hidden + i)), turn.second + i);
  });
}

template <bool kIsLinear>
void update_gru(const RecurrentLayer& layer, Turn turn) {
  const std::int64_t size = layer.hidden;
  const Activation g = layer.recurrence.activations[1];
  if (kIsLinear) open_gates(layer.recurrence.activations[0], turn, 2 * size);
  each_vector(size, [&](std::int64_t i, std::int64_t lanes) KAON_LAMBDA {
    Vector sum = load(turn.input + 2 * size + i, lanes);
    const Vector product = load(turn.gates + 2 * size + i, lanes);
    if constexpr (kIsLinear) {
      sum = fma(load(turn.gates + size + i, lanes), hn::Add(product, load(layer.candidate_bias + i, lanes)),
                sum);
    } else {
      sum = hn::Add(sum, product);
    }
    const Vector update = load(turn.gates + i, lanes);
    const Vector kept = hn::Mul(update, load(turn.hidden + i));
    store(fma(hn::Sub(splat(1), update), activate(g, sum), kept), turn.hidden + i);
  });
}

void copy(const float* source, float* target, std::int64_t count) {
  each_vector(count, [&](std::int64_t i, std::int64_t lanes)
                         KAON_LAMBDA { store(load(source + i, lanes), target + i, lanes); });
}

// At most kSequencesAtOnce rows, from their first step to their last.
class Batch {
 public:
  Batch(const RecurrentLayer& layer, const Sequences& sequences, std::int64_t first_row, std::int64_t rows,
        float* scratch)
      : layer_(layer),
        sequences_(sequences),
        first_row_(first_row),
        rows_(rows),
        padded_(round_up(layer.hidden, kColumnPadding)),
        states_{scratch, 2 * padded_},
        gates_{states_.row(rows), 4 * padded_} {}

  void run() const {
    const Recurrence& recurrence = layer_.recurrence;
    const std::int64_t size = layer_.hidden, steps = sequences_.steps;
    std::fill(states_.data, gates_.data, 0.0F);
    each_state([&](std::int64_t row, int state, float* values)
                   KAON_LAMBDA { copy(sequences_.initial.row(row) + state * size, values, size); });
    for (std::int64_t done = 0; done < steps; ++done)
      run_step(recurrence.reverse ? steps - 1 - done : done, done == 0);
    each_state([&](std::int64_t row, int state, const float* values) KAON_LAMBDA {
      copy(values, sequences_.result.from(row, (recurrence.keeps_steps ? steps : 0) + state).data, size);
    });
  }

 private:
  template <class Visit>
  HWY_INLINE void each_state(const Visit& visit) const {
    for (std::int64_t row = 0; row < rows_; ++row) {
      for (int state = 0; state < layer_.recurrence.state_count(); ++state) {
        visit(first_row_ + row, state, states_.row(row) + state * padded_);
      }
    }
  }

  bool is_running(std::int64_t row, std::int64_t step) const {
    return sequences_.lengths.data == nullptr || step < *sequences_.lengths.row(first_row_ + row);
  }

  void multiply(const float* states, const float* weights, std::int64_t first_column, std::int64_t columns,
                bool may_skip_zeros = false) const {
    matmul_kernels().multiply({.rows = rows_,
                               .depth = layer_.hidden,
                               .columns = columns,
                               .a = {states, states_.stride, 1},
                               .b = {weights, Product::kPacked},
                               .result = {gates_.data + first_column, gates_.stride},
                               .may_skip_zeros = may_skip_zeros});
  }

  HWY_INLINE void each_turn(std::int64_t step, void (*update)(const RecurrentLayer&, Turn)) const {
    for (std::int64_t row = 0; row < rows_; ++row) {
      if (!is_running(row, step)) continue;
      update(layer_, {sequences_.inputs.from(first_row_ + row, step).data, gates_.row(row), states_.row(row),
                      states_.row(row) + padded_});
    }
  }

  void run_step(std::int64_t step, bool is_first) const {
    const std::int64_t size = layer_.hidden;
    // Most layers start from zeros.
    multiply(states_.data, layer_.weights, 0, layer_.leading_columns(),
             is_first && layer_.has_finite_weights);
    switch (layer_.recurrence.cell) {
      case Cell::Simple: each_turn(step, update_simple); break;
      case Cell::Lstm: each_turn(step, update_lstm); break;
      case Cell::LinearGru: each_turn(step, update_gru<true>); break;
      case Cell::Gru:
        each_turn(step, reset_gru);
        multiply(states_.data + padded_, layer_.candidate_weights, 2 * size, size);
        each_turn(step, update_gru<false>);
    }
    for (std::int64_t row = 0; layer_.recurrence.keeps_steps && row < rows_; ++row) {
      float* output = sequences_.result.from(first_row_ + row, step).data;
      if (is_running(row, step)) {
        copy(states_.row(row), output, size);
      } else {
        std::fill_n(output, size, 0.0F);
      }
    }
  }

  const RecurrentLayer& layer_;
  const Sequences& sequences_;
  std::int64_t first_row_;
  std::int64_t rows_;
  std::int64_t padded_;
  Rows<float> states_;
  Rows<float> gates_;
};

void run(const RecurrentLayer& layer, const Sequences& sequences, float* scratch) {
  for (std::int64_t row = 0; row < sequences.rows; row += kSequencesAtOnce) {
    Batch(layer, sequences, row, std::min(kSequencesAtOnce, sequences.rows - row), scratch).run();
  }
}

}  // namespace

const RecurrentKernels& recurrent_kernels() {
  static constexpr RecurrentKernels kKernels{run};
  return kKernels;
}

}  // namespace kaon::kernels::KAON_ISA
HWY_AFTER_NAMESPACE();
