#include "session/named_options.h"

#include <charconv>

#include "base/fail.h"

namespace kaon {

void set_option(SessionOptions& options, std::string_view key, std::string_view value) {
  const auto read_number = [&](auto& number) {
    const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
    if (error != std::errc() || end != value.end())
      invalid_argument(key, " is '", value, "', expected a number");
  };
  if (key == "device") {
    options.device = value;
  } else if (key == "precision") {
    options.precision = value;
  } else if (key == "isa") {
    options.isa = value;
  } else if (key == "external_data_folder") {
    options.external_data_folder = value;
  } else if (key == "threads") {
    read_number(options.threads);
  } else if (key == "memory_limit") {
    read_number(options.memory_limit);
  } else {
    invalid_argument("unknown option '", key, "'");
  }
}

}  // namespace kaon
