// A plan's registers in print: constants by value, and the others as elements of an array `r`.
#pragma once

#include <string>
#include <vector>

#include "plan/shape_program.h"

namespace kaon::codegen {

class SizePrinter {
 public:
  // A register times a constant.
  struct Term {
    plan::Register size;
    std::int64_t factor;
  };

  explicit SizePrinter(const plan::ShapeProgram& program);

  // How many are not constant. Symbols keep their numbers.
  int register_count() const { return count_; }
  // In a run: "64" or "r[3]".
  std::string value(plan::Register size) const;
  // In a description: "{reg(3), 64}".
  std::string describe(const plan::Registers& sizes) const;
  // With the constants folded: "r[3] * 4 - 64". Empty if that is 0.
  std::string sum(std::initializer_list<Term> terms) const;
  // One statement for each instruction.
  std::string statements(plan::ShapeProgram::Section section) const;

 private:
  std::string check(const plan::ShapeProgram::Instruction& instruction) const;

  const plan::ShapeProgram& program_;
  std::vector<int> numbers_;
  int count_ = 0;
};

}  // namespace kaon::codegen
