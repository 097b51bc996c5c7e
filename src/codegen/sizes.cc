#include "codegen/sizes.h"

#include <cstdlib>
#include <utility>

#include "base/fail.h"
#include "codegen/spelling.h"
#include "codegen/text.h"
#include "plan/size_arithmetic.h"

namespace kaon::codegen {
namespace {

using Code = plan::ShapeProgram::Code;
using Kind = graph::Requirement::Kind;

// The functions of plan/size_arithmetic.h.
std::string_view function_of(Code code) {
  switch (code) {
    case Code::Add: return "add";
    case Code::Multiply: return "multiply";
    case Code::FloorDiv: return "floor_div";
    case Code::Min: return "min";
    case Code::Max: return "max";
    case Code::Stretch: return "stretch";
    case Code::Check: break;
  }
  return {};
}

std::string_view function_of(Kind kind) {
  switch (kind) {
    case Kind::AtMost: return "is_at_most";
    case Kind::Broadcastable: return "is_broadcastable";
    case Kind::Equal: break;
  }
  return "is_equal";
}

}  // namespace

SizePrinter::SizePrinter(const plan::ShapeProgram& program) : program_(program) {
  for (plan::Register size = 0; size < std::ssize(program.initial_registers()); ++size) {
    numbers_.push_back(program.constant(size) ? -1 : count_++);
  }
}

std::string SizePrinter::value(plan::Register size) const {
  const std::optional<std::int64_t> constant = program_.constant(size);
  return constant ? spell_integer(*constant) : text("r[", numbers_[size], "]");
}

std::string SizePrinter::describe(const plan::Registers& sizes) const {
  return braced(sizes, [this](plan::Register size) {
    return program_.constant(size) ? value(size) : text("reg(", numbers_[size], ")");
  });
}

std::string SizePrinter::sum(std::initializer_list<Term> terms) const {
  std::int64_t constant = 0;
  std::string printed;
  const auto append = [&](std::int64_t factor, const std::string& size) {
    if (factor == 0) return;
    printed += factor < 0 ? (printed.empty() ? "-" : " - ") : (printed.empty() ? "" : " + ");
    printed += size;
    if (size.empty() || std::abs(factor) != 1) printed += text(size.empty() ? "" : " * ", std::abs(factor));
  };
  for (const auto& [size, factor] : terms) {
    if (const std::optional<std::int64_t> known = program_.constant(size)) {
      constant = plan::sizes::add(constant, plan::sizes::multiply(*known, factor));
    } else {
      append(factor, value(size));
    }
  }
  append(constant, "");
  return printed;
}

std::string SizePrinter::check(const plan::ShapeProgram::Instruction& instruction) const {
  // The message is worded without the model's own text, so the marks can only be these.
  graph::Requirement requirement = program_.requirement(instruction);
  const std::string subject = std::exchange(requirement.subject, "");
  const auto mark = [this](plan::Register size, const char* placeholder) {
    return program_.constant(size) ? value(size) : placeholder;
  };
  std::string complaint;
  std::vector<std::string> sizes;
  for (const char c : describe_violation(requirement, mark(instruction.a, "\1"), mark(instruction.b, "\2"))) {
    if (c == '\1' || c == '\2') sizes.push_back(value(c == '\1' ? instruction.a : instruction.b));
    complaint += c == '\1' || c == '\2' ? "{}" : std::string(1, c);
  }
  return text("    if (!", function_of(requirement.kind), "(", value(instruction.a), ", ",
              value(instruction.b), "))\n      reject(", quote(subject), ", ", quote(complaint), ", {",
              join(sizes), "});\n");
}

std::string SizePrinter::statements(plan::ShapeProgram::Section section) const {
  std::string lines;
  for (const auto& instruction :
       program_.instructions().subspan(section.begin, section.end - section.begin)) {
    lines += instruction.code == Code::Check
                 ? check(instruction)
                 : text("    ", value(instruction.target), " = ", function_of(instruction.code), "(",
                        value(instruction.a), ", ", value(instruction.b), ");\n");
  }
  return lines;
}

}  // namespace kaon::codegen
