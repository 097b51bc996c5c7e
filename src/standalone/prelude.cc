#include "standalone/prelude.h"

#include <string>

#include "base/fail.h"

namespace kaon::standalone {

graph::Dim varying() { return graph::Dim::symbol(0); }

void reject(const char* subject, std::string_view complaint, std::initializer_list<std::int64_t> sizes) {
  std::string message(complaint);
  for (const std::int64_t size : sizes) message.replace(message.find("{}"), 2, std::to_string(size));
  invalid_argument(subject, message);
}

}  // namespace kaon::standalone
