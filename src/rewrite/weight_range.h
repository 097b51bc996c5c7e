// Products take a subnormal weight as zero, and an infinite one spoils all that it meets. So constants may be
// multiplied together only while the result stays well inside float32's range.
#pragma once

#include <unordered_map>

#include "graph/builder.h"

namespace kaon::rewrite {

// Keeps an estimate for each result, since computing weights to look at them would take longer than the pass.
class WeightRange {
 public:
  explicit WeightRange(graph::Builder& builder) : b_(builder) {}

  // These are null if the result would come near an end of the range.
  // `op` is Mul or Div, and `vector` has a factor for each column, or for each row.
  graph::Value scaled(graph::Value weights, ScalarOp op, graph::Value vector, bool by_row = false);
  graph::Value product(graph::Value first, graph::Value second);

 private:
  // Of the typical weights of the least and of the most magnified line.
  struct Magnitudes {
    double least = 1;
    double most = 1;
  };

  Magnitudes magnitudes_of(graph::Value weights) const;
  graph::Value accept(graph::Value result, Magnitudes a, Magnitudes b);

  graph::Builder& b_;
  std::unordered_map<graph::Value, Magnitudes> known_;
};

}  // namespace kaon::rewrite
