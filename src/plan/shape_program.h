// Straight-line integer code that works out every size, stride and offset of a run from the symbols.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "graph/dim.h"
#include "graph/symbols.h"

namespace kaon::plan {

// An index into the registers. Symbol i has register i.
using Register = int;
using Registers = SmallVector<Register, 4>;

// The registers of a plan, as they are before a run.
class RegisterTable {
 public:
  Register add_register(std::optional<std::int64_t> constant) {
    initial_.push_back(constant.value_or(0));
    is_constant_.push_back(constant.has_value());
    return static_cast<Register>(initial_.size()) - 1;
  }
  // Constants are in place; other registers are 0.
  const std::vector<std::int64_t>& initial_registers() const { return initial_; }
  std::optional<std::int64_t> constant(Register reg) const {
    return is_constant_[reg] ? std::optional(initial_[reg]) : std::nullopt;
  }

 private:
  std::vector<std::int64_t> initial_;
  std::vector<bool> is_constant_;
};

class ShapeProgram : public RegisterTable {
 public:
  enum class Code : std::uint8_t { Add, Multiply, FloorDiv, Min, Max, Stretch, Check };

  struct Instruction {
    Code code;
    Register a;
    Register b;
    int target;  // a register, or a Check's requirement
  };

  struct Section {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  std::span<const Instruction> instructions() const { return instructions_; }
  const graph::Requirement& requirement(const Instruction& check) const {
    return requirements_[check.target];
  }

  // Throws InvalidArgument if a requirement fails or a size overflows.
  void run(Section section, std::int64_t* registers) const;

 private:
  friend class ShapeCompiler;

  std::vector<Instruction> instructions_;
  std::vector<graph::Requirement> requirements_;
};

// Appends to a program, computing nothing twice.
class ShapeCompiler {
 public:
  ShapeCompiler(ShapeProgram& program, int symbol_count);

  Register compile(const graph::Dim& dim);
  Registers compile(std::span<const graph::Dim> dims);
  Register add(Register a, Register b) { return emit(ShapeProgram::Code::Add, a, b); }
  Register multiply(Register a, Register b) { return emit(ShapeProgram::Code::Multiply, a, b); }
  Register min(Register a, Register b) { return emit(ShapeProgram::Code::Min, a, b); }
  Register max(Register a, Register b) { return emit(ShapeProgram::Code::Max, a, b); }
  void check(const graph::Requirement& requirement);
  // The instructions since the last call.
  ShapeProgram::Section end_section();

 private:
  Register compile_atom(const graph::AtomPointer& atom);
  Register emit(ShapeProgram::Code code, Register a, Register b);

  ShapeProgram& program_;
  std::size_t section_begin_ = 0;
  std::unordered_map<graph::Dim, Register, graph::DimHash> dims_;
  std::map<std::tuple<ShapeProgram::Code, Register, Register>, Register> results_;
};

}  // namespace kaon::plan
