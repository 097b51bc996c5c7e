// The forms of a model whose structure depends on its inputs, found ahead of its runs. They make a tree, in
// which each question leads to one variant for each answer: see onnx/region.h. Any other model is one leaf.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "kaon/inspect.h"
#include "report/opened_model.h"

namespace kaon::report {

// A place in the tree.
struct Fork {
  // Except at the root: the question before, and the answer that leads here.
  std::size_t parent = 0;
  graph::TensorPointer answer{};
  // What is asked for, in words. Empty at a leaf.
  std::string question{};

  bool is_question() const { return !question.empty(); }
};

struct Variant : Fork {
  onnx::ImportedModel model;
};

// Each comes after its parent, and the last is a leaf.
using Variants = std::vector<Variant>;

// Those that the examples lead to. An example is the inputs of one call.
Variants variants_for(const OpenedModel& model, std::span<const std::vector<Input>> examples);

struct Guess {
  Variants variants;
  Error failure;  // the first, if there are no variants

  // Throws if there are none, with `advice` at the end.
  Variants take(std::string_view advice = "") &&;
};

// Up to `most` leaves below `root`, the first import: those that inputs of zeros or ones lead to, with open
// axes of size 1 or 2 unless sizes are given, and those on the other side of each condition.
Guess likely_variants(const OpenedModel& model, onnx::ImportedModel root, const InputSizes& sizes,
                      std::size_t most);

// A line for each question on the way to the last leaf: "input 'axes' is [0]".
std::vector<std::string> assumptions_of(const Variants& variants);

}  // namespace kaon::report
