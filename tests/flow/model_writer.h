// Just enough of ONNX's messages to write small models.
#pragma once

#include <protozero/pbf_writer.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kaon/kaon.h"

namespace kaon::test {

using Strings = std::vector<std::string>;

// A negative size is dynamic.
inline std::string declare(const std::string& name, DataType type, const std::vector<std::int64_t>& shape) {
  std::string bytes, axes, tensor, kind;
  for (const std::int64_t size : shape) {
    std::string axis;
    if (size >= 0) protozero::pbf_writer(axis).add_int64(1, size);
    protozero::pbf_writer(axes).add_message(1, axis);
  }
  protozero::pbf_writer(tensor).add_int32(1, static_cast<int>(type));
  protozero::pbf_writer(tensor).add_message(2, axes);
  protozero::pbf_writer(kind).add_message(1, tensor);
  protozero::pbf_writer(bytes).add_string(1, name);
  protozero::pbf_writer(bytes).add_message(2, kind);
  return bytes;
}

// A string stands for a graph.
template <class T>
std::string attribute(const std::string& name, const T& value) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  writer.add_string(1, name);
  if constexpr (std::is_same_v<T, float>) writer.add_float(2, value);
  if constexpr (std::is_same_v<T, int>) writer.add_int64(3, value);
  if constexpr (std::is_same_v<T, std::string>) writer.add_message(6, value);
  return bytes;
}

inline void add_all(std::string& message, protozero::pbf_tag_type field, const Strings& values) {
  for (const std::string& value : values) protozero::pbf_writer(message).add_string(field, value);
}

inline std::string node(const std::string& type, const Strings& inputs, const Strings& outputs,
                        const Strings& attributes = {}, const std::string& domain = "") {
  std::string bytes;
  add_all(bytes, 1, inputs);
  add_all(bytes, 2, outputs);
  add_all(bytes, 4, {type});
  add_all(bytes, 5, attributes);
  add_all(bytes, 7, {domain});
  return bytes;
}

inline std::string graph(const Strings& inputs, const Strings& nodes, const Strings& outputs) {
  std::string bytes;
  add_all(bytes, 1, nodes);
  add_all(bytes, 11, inputs);
  add_all(bytes, 12, outputs);
  return bytes;
}

inline std::string model_of(const std::string& graph) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_int64(1, 10);
  add_all(bytes, 7, {graph});
  return bytes;
}

inline Session load(const std::string& graph, const SessionOptions& options = {}) {
  const std::string bytes = model_of(graph);
  return Session(std::as_bytes(std::span(bytes)), options);
}

}  // namespace kaon::test
