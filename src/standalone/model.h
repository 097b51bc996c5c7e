// All that a generated session holds. Most models have one program. One whose structure depends on its inputs
// has a tree of them: a question's one output chooses among the programs below it.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "kaon/standalone.h"
#include "standalone/program.h"

namespace kaon::standalone {

class Profiler;

using MakeProgram = Program* (*)(const std::shared_ptr<Weights>& weights);

template <class Derived>
Program* make(const std::shared_ptr<Weights>& weights) {
  return new Derived(weights);
}

struct ModelDescription {
  struct Node {
    MakeProgram make = nullptr;      // null for the question of the inputs' ranks
    const char* question = nullptr;  // what it asks for, in words
    int parent = -1;
    int answer = -1;  // the tensor with which the parent leads here
  };

  std::initializer_list<Node> nodes{};  // the root is first
  std::size_t inputs = 0;
  std::initializer_list<std::size_t> unranked_inputs{};
  std::shared_ptr<const Profiler> profiler{};
};

class Model {
 public:
  // Packs the weights, whatever the host's floating-point settings.
  static std::shared_ptr<const Model> load(const std::shared_ptr<Weights>& weights,
                                           const ModelDescription& description);
  // Throws if the inputs need a program that was not generated.
  static std::span<const TensorView> run(const std::shared_ptr<const Model>& model, Workspace& workspace,
                                         std::span<const TensorView> inputs);

  kernels::Isa isa() const { return isa_; }
  const Profiler* profiler() const { return profiler_.get(); }

 private:
  friend class Workspace;

  struct Node {
    std::unique_ptr<const Program> program;
    const char* question;
    graph::TensorPointer answer;
    std::vector<std::size_t> next;
  };

  std::size_t follow(const Node& node, const TensorView& answer) const;

  kernels::Isa isa_{};
  std::shared_ptr<const Profiler> profiler_;
  std::size_t input_count_ = 0;
  std::vector<std::size_t> unranked_inputs_;
  std::vector<Node> nodes_;
};

// Throws unless there are as many elements as the shape has.
TensorView input_view(const char* name, DataType type, const void* data, std::size_t count,
                      const Shape& shape);

template <class T>
TensorView input_view(const char* name, std::span<const T> elements, const Shape& shape) {
  return input_view(name, data_type_of<T>(), elements.data(), elements.size(), shape);
}

template <class T>
AnyRankOutput<T> output_of(const TensorView& tensor) {
  return {tensor.values<T>(), tensor.shape()};
}

}  // namespace kaon::standalone
