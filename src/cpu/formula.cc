#include "cpu/formula.h"

#include <algorithm>
#include <utility>

namespace kaon::cpu {
namespace {

using Entry = graph::Expression::Entry;
using kernels::LoopOperand;
using kernels::Matrix;

// Whether the rows can be taken as one long row.
template <class T>
bool is_flat(const Matrix<T>& matrix, std::int64_t columns) {
  return matrix.row_stride == matrix.column_stride * columns;
}

template <class T>
Matrix<T> from(const Matrix<T>& matrix, std::size_t element_size, std::int64_t row, std::int64_t column) {
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  const std::int64_t offset = row * matrix.row_stride + column * matrix.column_stride;
  return {static_cast<Byte*>(matrix.data) + offset * static_cast<std::int64_t>(element_size),
          matrix.row_stride, matrix.column_stride};
}

bool suits_loops(const Formula::Operand& operand) {
  return operand.column_stride == 0 || operand.column_stride == 1;
}

}  // namespace

Formula::Formula(const graph::Expression& expression, kernels::Isa isa)
    : move_(move_kernels(isa)), result_size_(size_of(expression.entries().back().type)) {
  const std::vector<Entry>& entries = expression.entries();
  const int count = static_cast<int>(entries.size());
  std::vector<int> last_use(count), temporary_of(count, -1), vacant;
  const auto take_temporary = [&] {
    if (vacant.empty()) return static_cast<int>(temporary_count_++);
    const int temporary = vacant.back();
    vacant.pop_back();
    return temporary;
  };
  for (int index = 0; index < count; ++index) {
    const Entry& entry = entries[index];
    if (entry.kind == Entry::Kind::Operation) {
      for (int i = 0; i < arity(entry.op); ++i) last_use[entry.arguments[i]] = index;
    } else if (entry.kind == Entry::Kind::Literal) {
      sources_.push_back({index, -1, -1, size_of(entry.type), entry.bits});
    } else {
      temporary_of[index] = take_temporary();
      sources_.push_back({index, entry.arguments[0], temporary_of[index], size_of(entry.type), 0});
      operand_count_ = std::max(operand_count_, entry.arguments[0] + 1);
    }
  }
  for (int index = 0; index < count; ++index) {
    const Entry& entry = entries[index];
    if (entry.kind != Entry::Kind::Operation) continue;
    // A loop may overwrite an argument that is used up, if the elements are of one size.
    const auto release = [&](bool same_size) {
      for (int i = 0; i < arity(entry.op); ++i) {
        const int argument = entry.arguments[i];
        if (last_use[argument] != index || temporary_of[argument] < 0) continue;
        if (same_size != (size_of(entries[argument].type) == size_of(entry.type))) continue;
        vacant.push_back(std::exchange(temporary_of[argument], -1));
      }
    };
    release(true);
    temporary_of[index] = take_temporary();
    release(false);
    const DataType operand_type = entries[entry.arguments[arity(entry.op) - 1]].type;
    instructions_.push_back({find_loop(isa, entry.op, operand_type, entry.type), arity(entry.op),
                             entry.arguments, index, temporary_of[index]});
  }
}

void Formula::evaluate(Operands& operands, Matrix<void> result, std::int64_t rows, std::int64_t columns,
                       std::byte* scratch) const {
  // Rows shorter than this waste more lanes than it costs to turn the operands on their side.
  constexpr std::int64_t kNarrow = 3;
  const std::span used(operands.data(), operand_count_);
  if (rows == 0 || columns == 0) return;
  if (rows > 1) {
    if (is_flat(result, columns) &&
        std::ranges::all_of(used, [&](const Operand& x) { return is_flat(x, columns); })) {
      columns *= std::exchange(rows, 1);
    } else if (columns < kNarrow && rows > columns) {
      for (Operand& operand : used) operand = operand.transposed();
      result = result.transposed();
      std::swap(rows, columns);
    }
  }
  if (rows * columns <= kPiece || instructions_.empty()) {
    evaluate_piece(operands, result, {0, 0, rows, columns}, scratch);
    return;
  }
  const bool transposes = result.column_stride != 1 || !std::ranges::all_of(used, suits_loops);
  if (instructions_.size() == 1 && !transposes) {
    evaluate_piece(operands, result, {0, 0, rows, columns}, scratch);
    return;
  }
  constexpr std::int64_t kSquare = 16;
  const std::int64_t width = std::min(columns, transposes && rows >= kSquare ? kPiece / kSquare : kPiece);
  const std::int64_t height = kPiece / width;
  for (std::int64_t row = 0; row < rows; row += height) {
    for (std::int64_t column = 0; column < columns; column += width) {
      evaluate_piece(operands, result,
                     {row, column, std::min(height, rows - row), std::min(width, columns - column)}, scratch);
    }
  }
}

void Formula::evaluate_piece(const Operands& operands, Matrix<void> result, const Piece& piece,
                             std::byte* scratch) const {
  const std::int64_t rows = piece.rows, columns = piece.columns;
  result = from(result, result_size_, piece.row, piece.column);
  std::array<LoopOperand, graph::Expression::kMaxEntries> values;  // NOLINT(*-member-init)
  for (const Source& source : sources_) {
    Operand operand{&source.literal, 0, 0};
    if (source.position >= 0)
      operand = from(operands[source.position], source.element_size, piece.row, piece.column);
    if (instructions_.empty()) {
      copy(move_, result_size_, operand, result, rows, columns);
    } else if (suits_loops(operand) || columns == 1) {
      values[source.entry] = {operand.data, operand.row_stride, operand.column_stride == 0};
    } else {
      std::byte* staged = scratch + source.temporary * kTemporaryBytes;
      copy(move_, source.element_size, operand, {staged, columns, 1}, rows, columns);
      values[source.entry] = {staged, columns, false};
    }
  }
  for (const Instruction& instruction : instructions_) {
    const bool last = &instruction == &instructions_.back();
    const bool direct = last && (result.column_stride == 1 || columns == 1);
    void* target = direct ? result.data : scratch + instruction.temporary * kTemporaryBytes;
    const std::int64_t stride = direct ? result.row_stride : columns;
    std::array<LoopOperand, 3> arguments;  // NOLINT(*-member-init)
    bool flat = stride == columns;
    for (int i = 0; i < instruction.arity; ++i) {
      arguments[i] = values[instruction.arguments[i]];
      flat &= arguments[i].row_stride == (arguments[i].repeated ? 0 : columns);
    }
    instruction.loop(arguments.data(), target, stride, flat ? 1 : rows, flat ? rows * columns : columns);
    values[instruction.entry] = {target, stride, false};
    if (last && !direct) copy(move_, result_size_, {target, columns, 1}, result, rows, columns);
  }
}

}  // namespace kaon::cpu
