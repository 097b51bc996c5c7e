#pragma once

#include <string_view>

#include "kaon/session.h"

namespace kaon {

// For the fronts whose options are text. `key` is the name of a member.
void set_option(SessionOptions& options, std::string_view key, std::string_view value);

}  // namespace kaon
