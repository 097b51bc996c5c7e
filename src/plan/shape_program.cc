#include "plan/shape_program.h"

#include "base/fail.h"
#include "plan/size_arithmetic.h"

namespace kaon::plan {
namespace {

using Code = ShapeProgram::Code;
using graph::Atom;
using graph::Requirement;

inline std::int64_t evaluate(Code code, std::int64_t a, std::int64_t b) {
  if (code == Code::Multiply) return sizes::multiply(a, b);
  if (code == Code::Add) return sizes::add(a, b);
  if (code == Code::Max) return sizes::max(a, b);
  if (code == Code::Min) return sizes::min(a, b);
  return code == Code::Stretch ? sizes::stretch(a, b) : sizes::floor_div(a, b);
}

bool holds(Requirement::Kind kind, std::int64_t given, std::int64_t expected) {
  if (kind == Requirement::Kind::AtMost) return sizes::is_at_most(given, expected);
  return kind == Requirement::Kind::Equal ? sizes::is_equal(given, expected)
                                          : sizes::is_broadcastable(given, expected);
}

Code code_of(Atom::Kind kind) {
  switch (kind) {
    case Atom::Kind::FloorDiv: return Code::FloorDiv;
    case Atom::Kind::Min: return Code::Min;
    case Atom::Kind::Max: return Code::Max;
    case Atom::Kind::Stretch: return Code::Stretch;
    default: return Code::Multiply;
  }
}

}  // namespace

void ShapeProgram::run(Section section, std::int64_t* registers) const {
  for (const Instruction& instruction : instructions().subspan(section.begin, section.end - section.begin)) {
    const std::int64_t a = registers[instruction.a], b = registers[instruction.b];
    if (instruction.code != Code::Check) {
      registers[instruction.target] = evaluate(instruction.code, a, b);
    } else if (const Requirement& requirement = requirements_[instruction.target];
               !holds(requirement.kind, a, b)) {
      invalid_argument(describe_violation(requirement, std::to_string(a), std::to_string(b)));
    }
  }
}

ShapeCompiler::ShapeCompiler(ShapeProgram& program, int symbol_count) : program_(program) {
  for (int symbol = 0; symbol < symbol_count; ++symbol) program_.add_register(std::nullopt);
}

Register ShapeCompiler::emit(Code code, Register a, Register b) {
  const auto left = program_.constant(a), right = program_.constant(b);
  if (left && right) return compile(evaluate(code, *left, *right));
  if (code == Code::Add || code == Code::Multiply) {
    const std::int64_t identity = code == Code::Add ? 0 : 1;
    if (left == identity) return b;
    if (right == identity) return a;
  }
  if (code == Code::Max && a == b) return a;
  const auto [entry, added] = results_.try_emplace({code, a, b});
  if (added) {
    entry->second = program_.add_register(std::nullopt);
    program_.instructions_.push_back({code, a, b, entry->second});
  }
  return entry->second;
}

Register ShapeCompiler::compile_atom(const graph::AtomPointer& atom) {
  if (atom->kind == Atom::Kind::Symbol) return atom->last_symbol;
  Register result = compile(atom->operands[0]);
  for (std::size_t i = 1; i < atom->operands.size(); ++i) {
    result = emit(code_of(atom->kind), result, compile(atom->operands[i]));
  }
  return result;
}

Register ShapeCompiler::compile(const graph::Dim& dim) {
  if (const auto known = dims_.find(dim); known != dims_.end()) return known->second;
  if (dim.is_constant()) return dims_[dim] = program_.add_register(dim.constant());
  Register sum = compile(graph::Dim(0));
  for (const graph::Term& term : dim.terms()) {
    Register product = compile(graph::Dim(1));
    for (const graph::AtomPointer& factor : term.factors)
      product = emit(Code::Multiply, product, compile_atom(factor));
    sum = add(sum, emit(Code::Multiply, product, compile(term.coefficient)));
  }
  sum = add(sum, compile(dim.constant_term()));
  return dims_[dim] = sum;
}

Registers ShapeCompiler::compile(std::span<const graph::Dim> dims) {
  Registers registers;
  registers.reserve(dims.size());
  for (const graph::Dim& dim : dims) registers.push_back(compile(dim));
  return registers;
}

void ShapeCompiler::check(const Requirement& requirement) {
  const Register given = compile(requirement.given), expected = compile(requirement.expected);
  program_.instructions_.push_back(
      {Code::Check, given, expected, static_cast<int>(program_.requirements_.size())});
  program_.requirements_.push_back(requirement);
}

ShapeProgram::Section ShapeCompiler::end_section() {
  const ShapeProgram::Section section{section_begin_, program_.instructions_.size()};
  section_begin_ = section.end;
  return section;
}

}  // namespace kaon::plan
