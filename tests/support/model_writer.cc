#include "support/model_writer.h"

#include <protozero/pbf_writer.hpp>

namespace kaon::test {

using protozero::pbf_writer;

std::uint64_t Random::next() {
  state_ = state_ * 6364136223846793005U + 1442695040888963407U;
  return state_ >> 40;
}

Tensor Random::floats(const Shape& shape, float spread, float center) {
  Tensor tensor(DataType::Float32, shape);
  for (float& value : tensor.mutable_values<float>())
    value = center + spread * (static_cast<float>(next()) * 0x1p-23F - 1);
  return tensor;
}

Tensor Random::indices(const Shape& shape, std::int64_t limit) {
  Tensor tensor(DataType::Int64, shape);
  for (std::int64_t& value : tensor.mutable_values<std::int64_t>())
    value = static_cast<std::int64_t>(next()) % limit;
  return tensor;
}

// The numbers below are those of the fields in onnx.proto.

std::string ModelWriter::input(const std::string& name, const Ints& shape, DataType type) {
  std::string axes, tensor_type, any_type, info;
  for (const std::int64_t size : shape) {
    std::string axis;
    if (size >= 0) pbf_writer(axis).add_int64(1, size);
    pbf_writer(axes).add_message(1, axis);
  }
  pbf_writer(tensor_type).add_int32(1, static_cast<std::int32_t>(type));
  pbf_writer(tensor_type).add_message(2, axes);
  pbf_writer(any_type).add_message(1, tensor_type);
  pbf_writer(info).add_string(1, name);
  pbf_writer(info).add_message(2, any_type);
  pbf_writer(graph_).add_message(11, info);
  return name;
}

std::string ModelWriter::constant(const TensorView& tensor) {
  std::string name = fresh_name();
  pbf_writer(graph_).add_message(5, encode_tensor(name, tensor));
  return name;
}

std::string ModelWriter::ints(const Ints& values) { return constant({values, {std::ssize(values)}}); }

std::string ModelWriter::random(const Shape& shape, float spread, float center) {
  return constant(random_.floats(shape, spread, center));
}

std::string ModelWriter::output_of(const std::string& first, std::size_t index) {
  return index == 0 ? first : first + "." + std::to_string(index);
}

std::string ModelWriter::op(const std::string& type, const std::vector<std::string>& inputs,
                            const Attributes& attributes, std::size_t outputs) {
  std::string name = fresh_name();
  pbf_writer graph(graph_);
  pbf_writer node(graph, 1);
  for (const std::string& input : inputs) node.add_string(1, input);
  for (std::size_t index = 0; index < outputs; ++index) node.add_string(2, output_of(name, index));
  node.add_string(4, type);
  for (const auto& [key, value] : attributes) {
    pbf_writer attribute(node, 5);
    attribute.add_string(1, key);
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
      attribute.add_int64(3, *number);
      attribute.add_int32(20, 2);
    } else if (const auto* word = std::get_if<std::string>(&value)) {
      attribute.add_string(4, *word);
      attribute.add_int32(20, 3);
    } else {
      for (const std::int64_t element : std::get<Ints>(value)) attribute.add_int64(8, element);
      attribute.add_int32(20, 7);
    }
  }
  return name;
}

std::string ModelWriter::bytes(const std::string& output) const {
  std::string graph = graph_, info, opset, model;
  pbf_writer(info).add_string(1, output);
  pbf_writer(graph).add_message(12, info);
  pbf_writer(opset).add_int64(2, 20);
  pbf_writer(model).add_int64(1, 10);
  pbf_writer(model).add_message(7, graph);
  pbf_writer(model).add_message(8, opset);
  return model;
}

Session ModelWriter::load(const std::string& output, const SessionOptions& options) const {
  const std::string model = bytes(output);
  return Session(std::as_bytes(std::span(model)), options);
}

std::string bits_of(const TensorView& tensor) {
  return {static_cast<const char*>(tensor.data()), tensor.byte_size()};
}

}  // namespace kaon::test
