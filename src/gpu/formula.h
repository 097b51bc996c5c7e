// The scalar expression language, spelled in the kernels' language.
#pragma once

#include <span>
#include <string>

#include "graph/expression.h"

namespace kaon::gpu {

// What a kernel holds an element in: float, double, int, uint, i64 or u64.
std::string_view held_as(DataType type);
std::string literal(float value);

// The body of a function that returns the expression's value, given the text of each operand's.
std::string print_formula(const graph::Expression& expression, std::span<const std::string> operands);
// Why the kernels cannot compute it, or nothing. Functions of float64 are the CPU's, since GLSL has none.
std::string_view obstacle_in(const graph::Expression& expression);
bool uses_float64(const graph::Expression& expression);

// The body of a macro of `a` and `b`, and the value that it leaves others unchanged with.
std::string print_combination(Combine combine, DataType type);
std::string print_identity(Combine combine, DataType type);

}  // namespace kaon::gpu
