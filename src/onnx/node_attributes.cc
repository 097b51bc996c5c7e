// The members of NodeContext that read attributes.
#include <algorithm>
#include <array>

#include "base/fail.h"
#include "onnx/element_type.h"
#include "onnx/importer.h"
#include "onnx/node_context.h"
#include "onnx/tensor_data.h"

namespace kaon::onnx {
namespace {

using Kind = proto::Attribute::Kind;

std::string_view describe(Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"untyped", "float", "integer", "string", "tensor", "graph", "sparse tensor", "type"});
  return kNames[static_cast<std::size_t>(kind)];
}

template <class List>
const auto& only(const List& values, std::string_view name) {
  if (values.size() != 1)
    invalid_model("the attribute '", name, "' has ", values.size(), " values, expected 1");
  return values[0];
}

}  // namespace

bool NodeContext::has_attribute(std::string_view name) const {
  return scope_.find_attribute(node_, name).attribute != nullptr;
}

const proto::Attribute& NodeContext::attribute(std::string_view name) const {
  const proto::Attribute* found = scope_.find_attribute(node_, name).attribute;
  if (found == nullptr) invalid_model("the attribute '", name, "' is missing");
  return *found;
}

const proto::Attribute& NodeContext::attribute(std::string_view name, Kind kind) const {
  const proto::Attribute& found = attribute(name);
  if (found.kind != kind && found.kind != Kind::Unknown) {
    invalid_model("the attribute '", name, "' has type ", describe(found.kind), ", expected ",
                  describe(kind));
  }
  return found;
}

std::int64_t NodeContext::int_attribute(std::string_view name, std::optional<std::int64_t> fallback) const {
  return fallback && !has_attribute(name) ? *fallback : only(attribute(name, Kind::Int).ints, name);
}

float NodeContext::float_attribute(std::string_view name, std::optional<float> fallback) const {
  return fallback && !has_attribute(name) ? *fallback : only(attribute(name, Kind::Float).floats, name);
}

std::string_view NodeContext::string_attribute(std::string_view name,
                                               std::optional<std::string_view> fallback) const {
  return fallback && !has_attribute(name) ? *fallback : only(attribute(name, Kind::String).strings, name);
}

bool NodeContext::flag(std::string_view name, bool fallback) const {
  return has_attribute(name) ? int_attribute(name) != 0 : fallback;
}

int NodeContext::axis_attribute(std::string_view name, std::optional<std::int64_t> fallback, int rank) const {
  return to_axis(int_attribute(name, fallback), rank);
}

DataType NodeContext::type_attribute(std::string_view name, std::optional<DataType> fallback) const {
  const DataType type = fallback && !has_attribute(name) ? *fallback : to_data_type(int_attribute(name));
  // An element is an address, which no operator may make from a number.
  if (type == DataType::String && has_input(0) && input_type(0) != type) {
    unsupported("a cast from ", input_type(0), " to string is not supported");
  }
  return type;
}

std::size_t NodeContext::choice(std::string_view name,
                                std::initializer_list<std::string_view> options) const {
  const std::string_view value = string_attribute(name, *options.begin());
  const auto* found = std::ranges::find(options, value);
  if (found == options.end()) invalid_model("the attribute '", name, "' has the unknown value '", value, "'");
  return found - options.begin();
}

Ints NodeContext::ints_attribute(std::string_view name, std::optional<Ints> fallback) const {
  if (fallback && !has_attribute(name)) return std::move(*fallback);
  const proto::Integers& values = attribute(name, Kind::Int).ints;
  return {values.begin(), values.end()};
}

std::span<const float> NodeContext::floats_attribute(std::string_view name) const {
  if (!has_attribute(name)) return {};
  return attribute(name, Kind::Float).floats;
}

std::span<const std::string_view> NodeContext::strings_attribute(std::string_view name) const {
  if (!has_attribute(name)) return {};
  return attribute(name, Kind::String).strings;
}

Tensor NodeContext::tensor_attribute(std::string_view name) const {
  const proto::Attribute* found = scope_.find_attribute(node_, name).attribute;
  if (found != nullptr && found->kind == Kind::SparseTensor) {
    return load_tensor(only(found->sparse_tensors, name), importer_.external_data());
  }
  return load_tensor(only(attribute(name, Kind::Tensor).tensors, name), importer_.external_data());
}

const proto::Graph& NodeContext::graph_attribute(std::string_view name) const {
  return only(attribute(name, Kind::Graph).graphs, name);
}

}  // namespace kaon::onnx
