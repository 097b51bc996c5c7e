// The parts of ONNX's messages that inference needs. Text and tensor data point into the parsed bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/small_vector.h"

namespace kaon::onnx::proto {

// How deep graphs, or types, may lie inside each other.
inline constexpr int kMaxNesting = 64;

using Names = SmallVector<std::string_view, 3>;
using Integers = SmallVector<std::int64_t, 4>;
using Entries = std::vector<std::pair<std::string_view, std::string_view>>;

struct Tensor {
  // The numbers of the fields that hold elements.
  enum class Field : std::uint8_t { Floats = 4, Int32s = 5, Int64s = 7, Raw = 9, Doubles = 10, UInt64s = 11 };
  // Elements as they lie in the file: a packed run, or a single one.
  struct Chunk {
    Field field;
    std::string_view bytes;
  };

  std::string_view name;
  int type = 0;
  Integers shape;
  SmallVector<Chunk, 1> chunks;
  std::vector<std::string_view> strings;
  bool is_external = false;
  Entries external_data;
};

struct SparseTensor {
  Tensor values;
  Tensor indices;
  Integers shape;
};

struct Axis {
  std::optional<std::int64_t> size;
  std::string_view name;
};

struct Type {
  enum class Kind : std::uint8_t { Unknown, Tensor, Sequence, Map, Optional, SparseTensor };

  Kind kind = Kind::Unknown;
  int element_type = 0;  // of a tensor, or of a map's keys
  std::optional<std::vector<Axis>> shape;
  std::vector<Type> content;  // the one type inside a sequence, a map or an optional
};

struct ValueInfo {
  std::string_view name;
  Type type;
};

struct Graph;

// A single value is held as a list of one.
struct Attribute {
  enum class Kind : std::uint8_t { Unknown, Float, Int, String, Tensor, Graph, SparseTensor, Type };

  std::string_view name;
  std::string_view reference;  // in a function: the caller's attribute that this one stands for
  Kind kind = Kind::Unknown;
  std::vector<float> floats;
  Integers ints;
  std::vector<std::string_view> strings;
  std::vector<Tensor> tensors;
  std::vector<SparseTensor> sparse_tensors;
  std::vector<Graph> graphs;
};

struct Node {
  std::string_view name;
  std::string_view domain;  // empty for the default domain, however the file spells it
  std::string_view op_type;
  std::string_view overload;
  Names inputs;
  Names outputs;
  std::vector<Attribute> attributes;
};

struct Graph {
  std::string_view name;
  std::string_view description;
  std::vector<Node> nodes;
  std::vector<Tensor> initializers;
  std::vector<SparseTensor> sparse_initializers;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
};

struct Opset {
  std::string_view domain;
  std::int64_t version = 0;
};

struct Function {
  std::string_view name;
  std::string_view domain;
  std::string_view overload;
  Names inputs;
  Names outputs;
  std::vector<Attribute> defaults;
  std::vector<Node> nodes;
  std::vector<Opset> opsets;
};

struct Model {
  std::int64_t ir_version = 0;
  std::string_view producer_name;
  std::string_view producer_version;
  std::string_view domain;
  std::string_view description;
  std::int64_t version = 0;
  Entries metadata;
  std::vector<Opset> opsets;
  Graph graph;
  std::vector<Function> functions;
};

// Throws InvalidModel, saying what the bytes are if they are something else.
Model parse_model(std::span<const std::byte> bytes);
// Throws InvalidModel.
Tensor parse_tensor(std::span<const std::byte> bytes);

}  // namespace kaon::onnx::proto
