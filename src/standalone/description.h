// The plain data in which generated code describes a plan: see plan/plan.h for the meaning of each part.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "kaon/data_type.h"

namespace kaon::standalone {

// A constant, or a register that each run works out.
struct Size {
  constexpr Size(std::int64_t given, bool varies = false)  // NOLINT(google-explicit-constructor)
      : value(given), is_register(varies) {}

  std::int64_t value;
  bool is_register;
};

constexpr Size reg(int index) { return {index, true}; }

using Sizes = std::initializer_list<Size>;

struct StepDescription {
  struct Operand {
    DataType type;
    Sizes batch_strides;
    Sizes shape;
    Sizes strides;
  };

  struct Weights {
    int tensor;
    std::int64_t offset;
    std::initializer_list<std::int64_t> shape;
    std::initializer_list<std::int64_t> strides;
  };

  const char* origin = nullptr;
  Sizes batch{};
  std::initializer_list<Operand> operands{};
  std::initializer_list<Weights> weights{};
  Sizes sizes{};
  std::initializer_list<int> result_spaces{};
};

struct ProgramDescription {
  struct Port {
    const char* name;
    DataType type;
    Sizes shape;
    int space;
  };

  struct Constant {
    int tensor;
    int space;
  };

  int registers = 0;
  int inherited_symbols = 0;
  int spaces = 0;
  std::initializer_list<Port> inputs{};
  std::initializer_list<Port> outputs{};
  std::initializer_list<Constant> constants{};
};

}  // namespace kaon::standalone
