#include "fuzz/targets/message.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include <algorithm>
#include <map>

namespace kaon::fuzz {
namespace {

using Kind = Field::Kind;

// What a field with a length holds.
Kind content_of(Kind message, int number) {
  using enum Kind;
  static const std::map<Kind, std::map<int, Kind>> schema{
      {Model, {{7, Graph}, {8, Opset}, {25, Function}, {field::kExample, Tensor}}},
      {Function, {{7, Node}, {9, Opset}, {11, Attribute}}},
      {Graph, {{1, Node}, {5, Tensor}, {11, ValueInfo}, {12, ValueInfo}, {15, SparseTensor}}},
      {Node, {{5, Attribute}}},
      {Attribute, {{5, Tensor}, {6, Graph}, {8, Integer}, {14, Type}, {22, SparseTensor}}},
      {Tensor, {{1, Integer}, {5, Integer}, {7, Integer}, {11, Integer}}},
      {SparseTensor, {{1, Tensor}, {2, Tensor}}},
      {ValueInfo, {{2, Type}}},
      {Type, {{1, TensorType}, {4, Container}, {5, Container}, {9, Container}}},
      {TensorType, {{2, Shape}}},
      {Container, {{1, Type}, {2, Type}}},
      {Shape, {{1, Axis}}}};
  const auto fields = schema.find(message);
  return fields != schema.end() && fields->second.contains(number) ? fields->second.at(number) : Bytes;
}

void read_fields(Field& message, protozero::pbf_reader in) {
  using Wire = protozero::pbf_wire_type;
  while (in.next()) {
    const auto number = static_cast<int>(in.tag());
    const auto add = [&](Kind kind, std::uint64_t bits = 0) -> Field& {
      return message.fields.emplace_back(Field{number, kind, bits});
    };
    const Kind content = content_of(message.kind, number);
    if (in.wire_type() == Wire::varint) {
      add(Kind::Integer, in.get_uint64());
    } else if (in.wire_type() == Wire::fixed32) {
      add(Kind::Float, in.get_fixed32());
    } else if (in.wire_type() == Wire::fixed64) {
      add(Kind::Double, in.get_fixed64());
    } else if (content == Kind::Integer) {
      for (const std::uint64_t value : in.get_packed_uint64()) add(Kind::Integer, value);
    } else if (content == Kind::Bytes) {
      add(Kind::Bytes).bytes = in.get_string();
    } else {
      read_fields(add(content), in.get_message());
    }
  }
}

}  // namespace

Field& Field::child(int child_number) {
  const auto found = std::ranges::find(fields, child_number, &Field::number);
  return found != fields.end() ? *found
                               : fields.emplace_back(Field{child_number, content_of(kind, child_number)});
}

std::vector<Field*> Field::children(int child_number) {
  std::vector<Field*> found;
  for (Field& candidate : fields) {
    if (candidate.number == child_number) found.push_back(&candidate);
  }
  return found;
}

std::optional<Field> parse_model(std::string_view bytes) {
  Field model{.kind = Kind::Model};
  try {
    read_fields(model, {bytes.data(), bytes.size()});
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
  return model;
}

std::string serialize(const Field& message) {
  std::string bytes;
  protozero::pbf_writer out(bytes);
  for (const Field& part : message.fields) {
    switch (part.kind) {
      case Kind::Integer: out.add_uint64(part.number, part.bits); break;
      case Kind::Float: out.add_fixed32(part.number, static_cast<std::uint32_t>(part.bits)); break;
      case Kind::Double: out.add_fixed64(part.number, part.bits); break;
      case Kind::Bytes: out.add_bytes(part.number, part.bytes); break;
      default: out.add_message(part.number, serialize(part));
    }
  }
  return bytes;
}

}  // namespace kaon::fuzz
