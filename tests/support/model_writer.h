// Writes small ONNX models for tests of the public API.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "kaon/kaon.h"

namespace kaon::test {

// Numbers that are the same on every machine.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  // In [center - spread, center + spread).
  Tensor floats(const Shape& shape, float spread = 1, float center = 0);
  Tensor indices(const Shape& shape, std::int64_t limit);

 private:
  std::uint64_t next();

  std::uint64_t state_;
};

// Each method returns the name of the value that it adds.
class ModelWriter {
 public:
  using Ints = std::vector<std::int64_t>;
  using Attributes = std::map<std::string, std::variant<std::int64_t, Ints, std::string>>;

  // An axis of -1 varies.
  std::string input(const std::string& name, const Ints& shape, DataType type = DataType::Float32);
  std::string constant(const TensorView& tensor);
  std::string ints(const Ints& values);
  std::string random(const Shape& shape, float spread, float center = 0);
  std::string op(const std::string& type, const std::vector<std::string>& inputs,
                 const Attributes& attributes = {}, std::size_t outputs = 1);
  // The name of a later output of the op that returned `first`.
  static std::string output_of(const std::string& first, std::size_t index);

  std::string bytes(const std::string& output) const;
  Session load(const std::string& output, const SessionOptions& options = {}) const;

 private:
  std::string fresh_name() { return "v" + std::to_string(names_++); }

  std::string graph_;
  int names_ = 0;
  Random random_{1};
};

// The elements' bytes.
std::string bits_of(const TensorView& tensor);

}  // namespace kaon::test
