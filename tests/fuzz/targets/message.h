// An ONNX file as a tree of protobuf fields, which can be changed and written again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kaon::fuzz {

// Numbers from onnx.proto.
namespace field {
constexpr int kGraph = 7;                                                         // of a model
constexpr int kNode = 1, kInitializer = 5, kGraphInput = 11, kGraphOutput = 12;   // of a graph
constexpr int kInput = 1, kOutput = 2, kOpType = 4, kAttribute = 5, kDomain = 7;  // of a node
constexpr int kDims = 1, kDataType = 2, kTensorName = 8, kRawData = 9;            // of a tensor
constexpr int kName = 1;  // of an attribute, or of a graph's input or output
// Two that ONNX lacks, and that readers thus skip: a tensor for one of the model's inputs, and a number that
// chooses how the model is run.
constexpr int kExample = 1000, kChoice = 1001;
}  // namespace field

struct Field {
  enum class Kind : std::uint8_t {
    Integer,
    Float,
    Double,
    Bytes,
    // Messages
    Model,
    Opset,
    Function,
    Graph,
    Node,
    Attribute,
    Tensor,
    SparseTensor,
    ValueInfo,
    Type,
    TensorType,
    Container,
    Shape,
    Axis,
  };

  int number = 0;
  Kind kind = Kind::Integer;
  std::uint64_t bits = 0;
  std::string bytes{};
  std::vector<Field> fields{};

  // The first of that number, which is added if there is none.
  Field& child(int child_number);
  std::vector<Field*> children(int child_number);
};

// Packed integers become a field each. Nothing if the bytes are no protobuf message.
std::optional<Field> parse_model(std::string_view bytes);
std::string serialize(const Field& message);

}  // namespace kaon::fuzz
