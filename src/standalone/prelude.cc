#include "standalone/prelude.h"

#include <string>

#include "base/fail.h"

namespace kaon::standalone {

Formula::Term Formula::operand(int position, DataType type) { return expression_.operand(position, type); }

Formula::Term Formula::literal(std::uint64_t bits, DataType type) { return expression_.literal(&bits, type); }

Formula::Term Formula::apply(ScalarOp op, std::initializer_list<Term> arguments, DataType type) {
  return expression_.operation(op, arguments, type);
}

graph::Dim varying() { return graph::Dim::symbol(0); }

void reject(const char* subject, std::string_view complaint, std::initializer_list<std::int64_t> sizes) {
  std::string message(complaint);
  for (const std::int64_t size : sizes) message.replace(message.find("{}"), 2, std::to_string(size));
  invalid_argument(subject, message);
}

}  // namespace kaon::standalone
