#include "transcript.h"

#include <map>
#include <sstream>

namespace {

template <class List>
std::string listed(const List& items) {
  std::ostringstream text;
  for (const auto& item : items) text << ' ' << item;
  return "[" + text.str() + " ]";
}

template <class Stored, class Shown = Stored>
std::string elements_as(Ort::ConstValue value) {
  const auto* first = value.GetTensorData<Stored>();
  return listed(std::vector<Shown>(first, first + value.GetTensorTypeAndShapeInfo().GetElementCount()));
}

std::string elements(Ort::ConstValue value) {
  switch (value.GetTensorTypeAndShapeInfo().GetElementType()) {
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT: return elements_as<float>(value);
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16: return elements_as<Ort::Float16_t, float>(value);
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8: return elements_as<std::int8_t, int>(value);
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64: return elements_as<std::int64_t>(value);
    case ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING: return elements_as<std::string>(value);
    default: throw std::logic_error("the client cannot show this type");
  }
}

std::string describe(const Ort::TypeInfo& type) {
  if (type.GetONNXType() == ONNX_TYPE_SEQUENCE) {
    return "sequence of " + describe(type.GetSequenceTypeInfo().GetSequenceElementType());
  }
  if (type.GetONNXType() == ONNX_TYPE_MAP) {
    const auto map = type.GetMapTypeInfo();
    return "map from " + std::to_string(map.GetMapKeyType()) + " to " + describe(map.GetMapValueType());
  }
  const auto tensor = type.GetTensorTypeAndShapeInfo();
  return "type " + std::to_string(tensor.GetElementType()) + " " + listed(tensor.GetShape()) + " " +
         listed(tensor.GetSymbolicDimensions());
}

}  // namespace

void show(const std::string& label, Ort::ConstValue value) {
  if (value.IsTensor()) return say(label, describe(value.GetTypeInfo()), elements(value));
  say(label, "kind", value.GetTypeInfo().GetONNXType(), "parts", value.GetCount());
  Ort::AllocatorWithDefaultOptions allocator;
  for (int part = 0; part < static_cast<int>(value.GetCount()); ++part) {
    show(label + "." + std::to_string(part), value.GetValue(part, allocator).GetConst());
  }
}

void show(const std::string& label, const std::vector<Ort::Value>& values) {
  for (const Ort::Value& value : values) show(label, value.GetConst());
}

void show(const Ort::Session& session) {
  Ort::AllocatorWithDefaultOptions allocator;
  for (std::size_t i = 0; i < session.GetInputCount(); ++i) {
    say("input", session.GetInputNameAllocated(i, allocator).get(), describe(session.GetInputTypeInfo(i)));
  }
  for (std::size_t i = 0; i < session.GetOutputCount(); ++i) {
    say("output", session.GetOutputNameAllocated(i, allocator).get(), describe(session.GetOutputTypeInfo(i)));
  }
  say("overridable", session.GetOverridableInitializerCount());
  for (std::size_t i = 0; i < session.GetOverridableInitializerCount(); ++i) {
    say("initializer", session.GetOverridableInitializerNameAllocated(i, allocator).get(),
        describe(session.GetOverridableInitializerTypeInfo(i)));
  }
}

void show_outcome(const std::string& label, const std::function<void()>& action) {
  try {
    action();
    say(label, "succeeds");
  } catch (const Ort::Exception& error) {
    say(label, "fails with code", error.GetOrtErrorCode());
    std::cerr << label << ": " << error.what() << '\n';
  }
}

std::vector<float> numbers(std::size_t count, int seed) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>((i * 7 + seed * 5) % 17) / 8 - 1;
  return values;
}

Ort::SessionOptions one_thread() {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  options.SetInterOpNumThreads(1);
  return options;
}

int main(int, char** argv) {
  const std::map<std::string, void (*)()> scenarios{
      {"cms", cms},       {"alice", alice}, {"atlas", atlas},   {"classifiers", classifiers},
      {"values", values}, {"files", files}, {"errors", errors}, {"kaon_keys", kaon_keys},
      {"gpu", gpu}};
  std::cerr << Ort::GetBuildInfoString() << '\n';
  scenarios.at(argv[1])();
}
