// Puts together the text of a step's kernel: macros, functions that reach the operands, and files of
// kernels/. A size that is constant becomes a number in the text, and any other an argument, so no event
// compiles anything.
#pragma once

#include <set>
#include <string>

#include "base/fail.h"
#include "gpu/routine.h"

namespace kaon::gpu {

class Source {
 public:
  // ROWS is the number of the step's rows.
  Source(const RoutineContext& context, std::string name, int threads);

  template <class Value>
  void define(std::string_view name, const Value& value) {
    macros_ += text("#define ", name, ' ', value, '\n');
  }
  // The product of these sizes, as an int.
  void define_size(std::string_view name, const plan::Registers& factors);
  void define_address(std::string_view name, Address address);
  // What a sum over these weights, stored as float16, must be multiplied by. It is an argument, so that
  // layers share a kernel.
  void define_unit(std::string_view name, const plan::Weights& weights);
  // The next of the values that each launch gives, as an int or a u64.
  void define_given(std::string_view name, std::string_view type);
  // The macros of window.kernel, and that file.
  void define_window();
  // Lets the kernel call checked_position.
  void check_indices();
  // A size as an i64.
  std::string wide_size(Register reg);

  void add_shared(std::string_view type, std::string name, std::int64_t count);
  // Adds a file once.
  void include(std::string_view file);
  void append(const std::string& code) { code_ += code; }

  // For the name x: X_TYPE, X_SIZEi and X_STRIDEi of the core axes, x_row(row) for the offset of a row, and
  // x_load(offset), which computes the producer's formula if it is fused.
  void read(const std::string& name, std::size_t operand);
  // Then x_fetch(offset, stride, count) and x_chunk(fetched), as in chunk.kernel.
  void fetch_chunks(const std::string& name, std::size_t operand);
  // Both, for an operand of another step of the group.
  void read_chunks(const std::string& name, const plan::Step& step, std::size_t operand);
  // The same macros and y_row for the result. y_store(offset, value) is y_put(offset, y_value(offset,
  // value)): first the consumer's formula, which gives a Y_FINAL, and then a store at y_place(offset) from
  // Y_ADDRESS.
  void write_result();
  // Adds `signature { formula }`.
  void add_formula(const std::string& signature, const graph::Expression& expression,
                   const std::vector<std::string>& operands);
  // Adds `signature { ... }` for a Map, at the element that the variable `row` numbers.
  void add_map(const std::string& signature, const plan::Step& map, const std::string& prefix);

  void use_matrix_units() { kernel_.uses_matrix_units = true; }
  void expect_resident(int groups) { kernel_.resident_groups = groups; }
  // Adds the kernel's own file.
  Launcher finish(std::string_view file);

 private:
  std::string argument(Launcher::Argument wanted);
  std::string size(Register reg);
  void describe(const std::string& name, const plan::Step& step, const plan::Operand& operand);
  void add_load(const std::string& name, const plan::Operand& operand);
  void add_fetch(const std::string& name, DataType type);
  std::string place_of(const plan::Operand& operand);

  const RoutineContext& context_;
  KernelText kernel_;
  std::vector<Launcher::Argument> arguments_;
  std::uint64_t given_ = 0;
  std::set<std::string_view> included_;
  std::string macros_;
  std::string code_;
};

}  // namespace kaon::gpu
