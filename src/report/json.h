#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kaon/profile_export.h"

namespace kaon::report {

// What the page shows, as JSON that no HTML parser can take for markup.
std::string page_data(const Profile& profile, std::string_view title, const std::optional<Roofs>& roofs);

}  // namespace kaon::report
