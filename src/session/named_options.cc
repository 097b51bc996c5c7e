#include "session/named_options.h"

namespace kaon {

void set_option(SessionOptions& options, std::string_view key, std::string_view value) {
  if (key == "device") {
    options.device = value;
  } else if (key == "precision") {
    options.precision = value;
  } else if (key == "isa") {
    options.isa = value;
  } else if (key == "external_data_folder") {
    options.external_data_folder = value;
  } else if (key == "threads") {
    options.threads = number_option<int>(key, value);
  } else if (key == "memory_limit") {
    options.memory_limit = number_option<std::size_t>(key, value);
  } else if (key == "overridable_initializers") {
    options.overridable_initializers = number_option<int>(key, value) != 0;
  } else {
    invalid_argument("unknown option '", key, "'");
  }
}

}  // namespace kaon
