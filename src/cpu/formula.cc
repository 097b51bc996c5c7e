#include "cpu/formula.h"

#include <algorithm>
#include <optional>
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

using Link = kernels::Chain::Link;

// The link that applies `entry` to a running value, which is its argument `side`.
std::optional<Link> link_of(const Entry& entry, int side) {
  if (entry.type != DataType::Float32) return std::nullopt;
  switch (entry.op) {
    case ScalarOp::Add: return Link::Add;
    case ScalarOp::Mul: return Link::Mul;
    case ScalarOp::Sub: return side == 0 ? Link::Sub : Link::SubAfter;
    case ScalarOp::Div: return side == 0 ? Link::Div : Link::DivAfter;
    case ScalarOp::Min: return side == 0 ? Link::Min : Link::MinAfter;
    case ScalarOp::Max: return side == 0 ? Link::Max : Link::MaxAfter;
    default: return std::nullopt;
  }
}

}  // namespace

// An operation joins the one before it if it is the only user of that one's result.
void Formula::select_instructions(const graph::Expression& expression, kernels::Isa isa) {
  const std::vector<Entry>& entries = expression.entries();
  std::vector<int> uses(entries.size());
  for (const Entry& entry : entries) {
    for (int i = 0; entry.kind == Entry::Kind::Operation && i < arity(entry.op); ++i)
      ++uses[entry.arguments[i]];
  }
  for (int index = 0; index < std::ssize(entries); ++index) {
    const Entry& entry = entries[index];
    if (entry.kind != Entry::Kind::Operation) continue;
    const auto [first, second, third] = entry.arguments;
    if (!instructions_.empty() && link_of(entry, 0)) {
      Instruction& open = instructions_.back();
      kernels::Chain& chain = open.chain;
      const bool squares = entry.op == ScalarOp::Mul && first == second;
      const int side = first == open.entry ? 0 : 1;
      if (link_of(entries[open.entry], 0) && chain.length < kernels::Chain::kMaxLinks &&
          entry.arguments[side] == open.entry && uses[open.entry] == (squares ? 2 : 1)) {
        if (chain.length == 0) chain.links[chain.length++] = *link_of(entries[open.entry], 0);
        chain.links[chain.length++] = squares ? Link::Square : *link_of(entry, side);
        open.arguments[open.arity++] = squares ? open.arguments[0] : entry.arguments[1 - side];
        open.entry = index;
        continue;
      }
    }
    const DataType operand_type = entries[entry.arguments[arity(entry.op) - 1]].type;
    instructions_.push_back({find_loop(isa, entry.op, operand_type, entry.type),
                             {},
                             arity(entry.op),
                             {first, second, third},
                             index,
                             -1});
  }
}

Formula::Formula(const graph::Expression& expression, kernels::Isa isa)
    : move_(move_kernels(isa)),
      chains_(chain_kernels(isa)),
      result_size_(size_of(expression.entries().back().type)) {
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
    if (entry.kind == Entry::Kind::Literal) {
      sources_.push_back({index, -1, -1, size_of(entry.type), entry.bits});
    } else if (entry.kind == Entry::Kind::Operand) {
      temporary_of[index] = take_temporary();
      sources_.push_back({index, entry.arguments[0], temporary_of[index], size_of(entry.type), 0});
      operand_count_ = std::max(operand_count_, entry.arguments[0] + 1);
    }
  }
  select_instructions(expression, isa);
  for (const Instruction& instruction : instructions_) {
    for (int i = 0; i < instruction.arity; ++i) last_use[instruction.arguments[i]] = instruction.entry;
  }
  for (Instruction& instruction : instructions_) {
    // A loop may overwrite an argument that is used up, if the elements are of one size.
    const auto release = [&](bool same_size) {
      for (const int argument : std::span(instruction.arguments).first(instruction.arity)) {
        if (last_use[argument] != instruction.entry || temporary_of[argument] < 0) continue;
        if (same_size != (size_of(entries[argument].type) == size_of(entries[instruction.entry].type)))
          continue;
        vacant.push_back(std::exchange(temporary_of[argument], -1));
      }
    };
    release(true);
    instruction.temporary = temporary_of[instruction.entry] = take_temporary();
    release(false);
  }
  if (instructions_.size() != 1) return;
  for (const int argument : std::span(instructions_[0].arguments).first(instructions_[0].arity)) {
    only_sources_.push_back(*std::ranges::find(sources_, argument, &Source::entry));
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
    std::array<LoopOperand, kernels::Chain::kMaxLinks + 1> arguments;  // NOLINT(*-member-init)
    bool flat = stride == columns;
    for (int i = 0; i < instruction.arity; ++i) {
      arguments[i] = values[instruction.arguments[i]];
      flat &= arguments[i].row_stride == (arguments[i].repeated ? 0 : columns);
    }
    apply(instruction, arguments.data(), target, stride, flat ? 1 : rows, flat ? rows * columns : columns);
    values[instruction.entry] = {target, stride, false};
    if (last && !direct) copy(move_, result_size_, {target, columns, 1}, result, rows, columns);
  }
}

}  // namespace kaon::cpu
