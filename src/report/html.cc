#include "kaon/profile_export.h"
#include "report/json.h"

namespace kaon {
namespace {

// page/page.html, with its style and its scripts in place.
constexpr char kPage[] =
#include "profile_page.inc"
    ;

}  // namespace

std::string to_html(const Profile& profile, std::string_view title, const std::optional<Roofs>& roofs) {
  constexpr std::string_view kMarker = "PROFILE_DATA";
  std::string page = kPage;
  return page.replace(page.find(kMarker), kMarker.size(), report::page_data(profile, title, roofs));
}

}  // namespace kaon
