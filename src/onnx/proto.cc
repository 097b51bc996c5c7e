// Field numbers are those of onnx.proto.
#include "onnx/proto.h"

#include <protozero/pbf_reader.hpp>

#include "base/fail.h"
#include "onnx/foreign_file.h"

namespace kaon::onnx::proto {
namespace {

using Wire = protozero::pbf_wire_type;

// Reads one message. Protozero leaves it to its caller to check each field's encoding.
class Reader {
 public:
  explicit Reader(std::string_view bytes, int depth = 0) : pbf_(bytes.data(), bytes.size()), depth_(depth) {}

  bool next() { return pbf_.next(); }
  std::uint32_t field() const { return pbf_.tag(); }
  void skip() { pbf_.skip(); }
  // How many more times a field occurs.
  std::size_t count(std::uint32_t field) const {
    std::size_t found = 0;
    for (protozero::pbf_reader rest = pbf_; rest.next(field); rest.skip()) ++found;
    return found;
  }

  std::int64_t integer() { return expecting(Wire::varint).get_int64(); }
  std::string_view bytes() {
    const auto view = expecting(Wire::length_delimited).get_view();
    return {view.data(), view.size()};
  }
  std::string_view domain() {
    const std::string_view name = bytes();
    return name == "ai.onnx" ? std::string_view() : name;
  }
  Reader message() { return Reader(bytes(), depth_); }
  Reader nested_message() {
    if (depth_ == kMaxNesting)
      unsupported("the model nests graphs or types more than ", kMaxNesting, " deep");
    return Reader(bytes(), depth_ + 1);
  }

  // A repeated field comes packed, or one value at a time.
  void append(Integers& values) {
    if (!is_packed()) return values.push_back(integer());
    for (const std::int64_t value : pbf_.get_packed_int64()) values.push_back(value);
  }
  void append(std::vector<float>& values) {
    if (!is_packed()) return values.push_back(expecting(Wire::fixed32).get_float());
    if (protozero::pbf_reader(pbf_).get_view().size() % sizeof(float) != 0) {
      throw protozero::invalid_length_exception();
    }
    for (const float value : pbf_.get_packed_float()) values.push_back(value);
  }
  std::string_view undecoded(Wire single) {
    if (is_packed()) return bytes();
    const char* start = pbf_.data().data();
    expecting(single).skip();
    return {start, pbf_.data().data()};
  }

 private:
  bool is_packed() const { return pbf_.wire_type() == Wire::length_delimited; }
  protozero::pbf_reader& expecting(Wire wire) {
    if (pbf_.wire_type() != wire) throw protozero::unknown_pbf_wire_type_exception();
    return pbf_;
  }

  protozero::pbf_reader pbf_;
  int depth_;
};

Entries::value_type read_entry(Reader in) {
  Entries::value_type entry;
  while (in.next()) {
    switch (in.field()) {
      case 1: entry.first = in.bytes(); break;
      case 2: entry.second = in.bytes(); break;
      default: in.skip();
    }
  }
  return entry;
}

Tensor read_tensor(Reader in) {
  Tensor tensor;
  const auto add_chunk = [&](Wire single) {
    const auto field = static_cast<Tensor::Field>(in.field());
    tensor.chunks.push_back({field, in.undecoded(single)});
  };
  while (in.next()) {
    switch (in.field()) {
      case 1: in.append(tensor.shape); break;
      case 2: tensor.type = static_cast<int>(in.integer()); break;
      case 4: add_chunk(Wire::fixed32); break;
      case 5:
      case 7:
      case 11: add_chunk(Wire::varint); break;
      case 6: tensor.strings.push_back(in.bytes()); break;
      case 8: tensor.name = in.bytes(); break;
      case 9: add_chunk(Wire::length_delimited); break;
      case 10: add_chunk(Wire::fixed64); break;
      case 13: tensor.external_data.push_back(read_entry(in.message())); break;
      case 14: tensor.is_external = in.integer() == 1; break;
      default: in.skip();
    }
  }
  return tensor;
}

SparseTensor read_sparse_tensor(Reader in) {
  SparseTensor tensor;
  while (in.next()) {
    switch (in.field()) {
      case 1: tensor.values = read_tensor(in.message()); break;
      case 2: tensor.indices = read_tensor(in.message()); break;
      case 3: in.append(tensor.shape); break;
      default: in.skip();
    }
  }
  return tensor;
}

Axis read_axis(Reader in) {
  Axis axis;
  while (in.next()) {
    switch (in.field()) {
      case 1: axis.size = in.integer(); break;
      case 2: axis.name = in.bytes(); break;
      default: in.skip();
    }
  }
  if (axis.size && *axis.size < 0) axis.size.reset();  // some exporters write -1 for any size
  return axis;
}

std::vector<Axis> read_shape(Reader in) {
  std::vector<Axis> shape;
  while (in.next()) {
    if (in.field() == 1) {
      shape.push_back(read_axis(in.message()));
    } else {
      in.skip();
    }
  }
  return shape;
}

Type read_type(Reader in);

Type read_type_of_kind(Type::Kind kind, Reader in) {
  Type type;
  type.kind = kind;
  const bool is_wrapper = kind == Type::Kind::Sequence || kind == Type::Kind::Optional;
  while (in.next()) {
    if ((is_wrapper && in.field() == 1) || (kind == Type::Kind::Map && in.field() == 2)) {
      type.content = {read_type(in.nested_message())};
    } else if (in.field() == 1) {
      type.element_type = static_cast<int>(in.integer());
    } else if (in.field() == 2) {
      type.shape = read_shape(in.message());
    } else {
      in.skip();
    }
  }
  return type;
}

Type read_type(Reader in) {
  Type type;
  while (in.next()) {
    switch (in.field()) {
      case 1: type = read_type_of_kind(Type::Kind::Tensor, in.message()); break;
      case 4: type = read_type_of_kind(Type::Kind::Sequence, in.message()); break;
      case 5: type = read_type_of_kind(Type::Kind::Map, in.message()); break;
      case 8: type = read_type_of_kind(Type::Kind::SparseTensor, in.message()); break;
      case 9: type = read_type_of_kind(Type::Kind::Optional, in.message()); break;
      default: in.skip();
    }
  }
  return type;
}

ValueInfo read_value_info(Reader in) {
  ValueInfo info;
  while (in.next()) {
    switch (in.field()) {
      case 1: info.name = in.bytes(); break;
      case 2: info.type = read_type(in.message()); break;
      default: in.skip();
    }
  }
  return info;
}

// Old files leave out an attribute's type, and proto3 writers leave out a value of zero.
void settle_kind(Attribute& attribute, std::int64_t declared) {
  using enum Attribute::Kind;
  if (declared == 1 && attribute.floats.empty()) attribute.floats.push_back(0);
  if (declared == 2 && attribute.ints.empty()) attribute.ints.push_back(0);
  if (declared == 3 && attribute.strings.empty()) attribute.strings.emplace_back();

  const auto holds = [&](const auto& values, int single, int list) {
    return declared == 0 ? !values.empty() : declared == single || declared == list;
  };
  if (holds(attribute.floats, 1, 6)) attribute.kind = Float;
  if (holds(attribute.ints, 2, 7)) attribute.kind = Int;
  if (holds(attribute.strings, 3, 8)) attribute.kind = String;
  if (holds(attribute.tensors, 4, 9)) attribute.kind = Tensor;
  if (holds(attribute.graphs, 5, 10)) attribute.kind = Graph;
  if (holds(attribute.sparse_tensors, 11, 12)) attribute.kind = SparseTensor;
  if (declared == 13 || declared == 14) attribute.kind = Type;
}

Graph read_graph(Reader in);

Attribute read_attribute(Reader in) {
  Attribute attribute;
  std::int64_t declared = 0;
  while (in.next()) {
    switch (in.field()) {
      case 1: attribute.name = in.bytes(); break;
      case 2:
      case 7: in.append(attribute.floats); break;
      case 3:
      case 8: in.append(attribute.ints); break;
      case 4:
      case 9: attribute.strings.push_back(in.bytes()); break;
      case 5:
      case 10: attribute.tensors.push_back(read_tensor(in.message())); break;
      case 6:
      case 11: attribute.graphs.push_back(read_graph(in.nested_message())); break;
      case 20: declared = in.integer(); break;
      case 21: attribute.reference = in.bytes(); break;
      case 22:
      case 23: attribute.sparse_tensors.push_back(read_sparse_tensor(in.message())); break;
      default: in.skip();
    }
  }
  settle_kind(attribute, declared);
  return attribute;
}

Node read_node(Reader in) {
  Node node;
  node.attributes.reserve(in.count(5));
  while (in.next()) {
    switch (in.field()) {
      case 1: node.inputs.push_back(in.bytes()); break;
      case 2: node.outputs.push_back(in.bytes()); break;
      case 3: node.name = in.bytes(); break;
      case 4: node.op_type = in.bytes(); break;
      case 5: node.attributes.push_back(read_attribute(in.message())); break;
      case 7: node.domain = in.domain(); break;
      case 8: node.overload = in.bytes(); break;
      default: in.skip();
    }
  }
  return node;
}

Graph read_graph(Reader in) {
  Graph graph;
  graph.nodes.reserve(in.count(1));
  graph.initializers.reserve(in.count(5));
  while (in.next()) {
    switch (in.field()) {
      case 1: graph.nodes.push_back(read_node(in.message())); break;
      case 2: graph.name = in.bytes(); break;
      case 5: graph.initializers.push_back(read_tensor(in.message())); break;
      case 10: graph.description = in.bytes(); break;
      case 11: graph.inputs.push_back(read_value_info(in.message())); break;
      case 12: graph.outputs.push_back(read_value_info(in.message())); break;
      case 15: graph.sparse_initializers.push_back(read_sparse_tensor(in.message())); break;
      default: in.skip();
    }
  }
  return graph;
}

Opset read_opset(Reader in) {
  Opset opset;
  while (in.next()) {
    switch (in.field()) {
      case 1: opset.domain = in.domain(); break;
      case 2: opset.version = in.integer(); break;
      default: in.skip();
    }
  }
  return opset;
}

Function read_function(Reader in) {
  Function function;
  while (in.next()) {
    switch (in.field()) {
      case 1: function.name = in.bytes(); break;
      case 4: function.inputs.push_back(in.bytes()); break;
      case 5: function.outputs.push_back(in.bytes()); break;
      case 7: function.nodes.push_back(read_node(in.message())); break;
      case 9: function.opsets.push_back(read_opset(in.message())); break;
      case 10: function.domain = in.domain(); break;
      case 11: function.defaults.push_back(read_attribute(in.message())); break;
      case 13: function.overload = in.bytes(); break;
      default: in.skip();
    }
  }
  return function;
}

// Nothing if the message has no graph.
std::optional<Model> read_model(Reader in) {
  Model model;
  bool has_graph = false;
  while (in.next()) {
    has_graph |= in.field() == 7;
    switch (in.field()) {
      case 1: model.ir_version = in.integer(); break;
      case 2: model.producer_name = in.bytes(); break;
      case 3: model.producer_version = in.bytes(); break;
      case 4: model.domain = in.bytes(); break;
      case 5: model.version = in.integer(); break;
      case 6: model.description = in.bytes(); break;
      case 7: model.graph = read_graph(in.message()); break;
      case 8: model.opsets.push_back(read_opset(in.message())); break;
      case 14: model.metadata.push_back(read_entry(in.message())); break;
      case 25: model.functions.push_back(read_function(in.message())); break;
      default: in.skip();
    }
  }
  if (!has_graph) return std::nullopt;
  return model;
}

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

Model parse_model(std::span<const std::byte> bytes) {
  if (bytes.empty()) invalid_model("the model file is empty");
  std::string_view fault = "holds no graph: it is truncated, or not an ONNX model";
  try {
    if (auto model = read_model(Reader(as_text(bytes)))) return std::move(*model);
  } catch (const protozero::end_of_buffer_exception&) {
    fault = "ends in the middle of a record: it is truncated, or not an ONNX model";
  } catch (const protozero::exception&) {
    fault = "is damaged, or not an ONNX model";
  }
  if (const auto kind = identify_foreign_file(as_text(bytes))) {
    invalid_model("the model file is not an ONNX model but ", *kind);
  }
  invalid_model("the model file ", fault);
}

Tensor parse_tensor(std::span<const std::byte> bytes) {
  try {
    return read_tensor(Reader(as_text(bytes)));
  } catch (const protozero::exception&) {
    invalid_model("the data is truncated, or not an ONNX tensor");
  }
}

}  // namespace kaon::onnx::proto
