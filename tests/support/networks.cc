#include "support/networks.h"

#include <algorithm>
#include <cmath>

namespace kaon::test {
namespace {

using Name = std::string;
using Ints = ModelWriter::Ints;

// A negative bias leaves most of a following ReLU at zero, as training does.
Name linear(ModelWriter& w, const Name& x, std::int64_t inputs, std::int64_t outputs, float bias = 0) {
  const Name product =
      w.op("MatMul", {x, w.random({inputs, outputs}, 2 / std::sqrt(static_cast<float>(inputs)))});
  return w.op("Add", {product, w.random({outputs}, 0.5F, bias)});
}

Name relu(ModelWriter& w, const Name& x) { return w.op("Relu", {x}); }

Name normalized(ModelWriter& w, const Name& x, std::int64_t width) {
  return w.op("LayerNormalization", {x, w.random({width}, 0.2F, 1), w.random({width}, 0.2F)});
}

Name classifier(ModelWriter& w) {
  Name x = relu(w, linear(w, w.input("x", {-1, 19}), 19, 100, -1));
  x = relu(w, linear(w, x, 100, 131, -0.5F));
  x = w.op("Tanh", {linear(w, x, 131, 67)});
  return w.op("Sigmoid", {linear(w, x, 67, 2)});
}

Name transformer(ModelWriter& w) {
  Name x = linear(w, w.input("x", {-1, -1, 7}), 7, 48);
  const Name bias = w.op("Mul", {w.input("mask", {-1, 1, 1, -1}), w.random({1}, 0, -30)});
  for (const bool masked : {true, false}) {
    const Name normal = normalized(w, x, 48);
    const auto heads = [&](const Ints& order) {
      return w.op("Transpose", {w.op("Reshape", {linear(w, normal, 48, 48), w.ints({0, 0, 3, 16})})},
                  {{"perm", order}});
    };
    const Name queries = heads({0, 2, 1, 3}), keys = heads({0, 2, 3, 1}), values = heads({0, 2, 1, 3});
    Name scores = w.op("Mul", {w.op("MatMul", {queries, keys}), w.random({1}, 0, 0.25F)});
    if (masked) scores = w.op("Add", {scores, bias});
    const Name mixed = w.op("Transpose", {w.op("MatMul", {w.op("Softmax", {scores}), values})},
                            {{"perm", Ints{0, 2, 1, 3}}});
    x = w.op("Add", {x, linear(w, w.op("Reshape", {mixed, w.ints({0, 0, 48})}), 48, 48)});
    x = w.op("Add", {x, linear(w, w.op("Gelu", {linear(w, x, 48, 80)}), 80, 48)});
  }
  return w.op("Softmax", {linear(w, x, 48, 5)});
}

// Each point takes in its four nearest neighbours.
Name edge_convolution(ModelWriter& w) {
  const Name points = w.input("points", {-1, 3});
  const Name x = relu(w, linear(w, points, 3, 24));
  const Name offsets =
      w.op("Sub", {w.op("Unsqueeze", {points, w.ints({0})}), w.op("Unsqueeze", {points, w.ints({1})})});
  const Name distances = w.op("ReduceSumSquare", {offsets, w.ints({2})}, {{"keepdims", 0}});
  const Name nearest = ModelWriter::output_of(w.op("TopK", {distances, w.ints({4})}, {{"largest", 0}}, 2), 1);
  const Name own = w.op("Expand", {w.op("Unsqueeze", {x, w.ints({1})}), w.ints({1, 4, 1})});
  const Name edges = w.op("Concat", {own, w.op("Sub", {w.op("Gather", {x, nearest}), own})}, {{"axis", 2}});
  const Name hidden = relu(w, linear(w, edges, 48, 72, -0.5F));
  return w.op("ReduceMean", {relu(w, linear(w, hidden, 72, 33)), w.ints({1})}, {{"keepdims", 0}});
}

Name message_passing(ModelWriter& w) {
  const Name hits = w.input("hits", {-1, 5});
  const Name senders = w.input("senders", {-1}, DataType::Int64),
             receivers = w.input("receivers", {-1}, DataType::Int64);
  const Name x = relu(w, normalized(w, linear(w, hits, 5, 40), 40));
  const Name pairs =
      w.op("Concat", {w.op("Gather", {x, senders}), w.op("Gather", {x, receivers})}, {{"axis", 1}});
  const Name messages = linear(w, relu(w, normalized(w, linear(w, pairs, 80, 67), 67)), 67, 40);
  const Name sums =
      w.op("ScatterND", {x, w.op("Unsqueeze", {receivers, w.ints({1})}), messages}, {{"reduction", "add"}});
  return linear(w, sums, 40, 1);
}

Name calorimeter(ModelWriter& w) {
  const auto layer = [&](const Name& x, std::int64_t inputs, std::int64_t outputs) {
    const float spread = 0.7F / std::sqrt(static_cast<float>(inputs));
    return relu(w, w.op("Conv", {x, w.random({outputs, inputs, 3, 3}, spread), w.random({outputs}, 0.1F)},
                        {{"pads", Ints{1, 1, 1, 1}}}));
  };
  const Name x = layer(layer(w.input("image", {-1, 2, 10, 9}), 2, 32), 32, 48);
  const Name pooled = w.op("MaxPool", {x}, {{"kernel_shape", Ints{2, 2}}, {"strides", Ints{2, 2}}});
  return linear(w, w.op("Flatten", {pooled}), 48 * 5 * 4, 11);
}

template <class... Tensors>
Event event_of(Tensors... tensors) {
  Event event;
  (event.tensors.push_back(std::move(tensors)), ...);
  return event;
}

NamedTensor floats(const Name& name, const Shape& shape) { return {name, Random(name.size()).floats(shape)}; }

NamedTensor indices(const Name& name, std::int64_t count, std::int64_t limit) {
  return {name, Random(name.size()).indices({count}, limit)};
}

}  // namespace

std::vector<Input> Event::inputs() const {
  std::vector<Input> inputs;
  inputs.reserve(tensors.size());
  for (const NamedTensor& named : tensors) inputs.push_back({named.name, named.tensor});
  return inputs;
}

Session Network::load(const SessionOptions& options) const {
  ModelWriter writer;
  const Name output = write(writer);
  return writer.load(output, options);
}

const std::vector<Network>& networks() {
  using Size = std::int64_t;
  static const std::vector<Network> all{
      {"classifier", classifier, [](Size size) { return event_of(floats("x", {size, 19})); }, true},
      {"transformer", transformer,
       [](Size size) { return event_of(floats("x", {3, size, 7}), floats("mask", {3, 1, 1, size})); }, true},
      {"edge_convolution", edge_convolution,
       [](Size size) { return event_of(floats("points", {size + 4, 3})); }, false},
      {"message_passing", message_passing,
       [](Size size) {
         return event_of(floats("hits", {size, 5}), indices("senders", 6 * size, size),
                         indices("receivers", 6 * size, size));
       },
       false},
      {"calorimeter", calorimeter,
       [](Size size) { return event_of(floats("image", {(size + 15) / 16, 2, 10, 9})); }, true}};
  return all;
}

const Network& network(const std::string& name) {
  return *std::ranges::find(networks(), name, &Network::name);
}

}  // namespace kaon::test
