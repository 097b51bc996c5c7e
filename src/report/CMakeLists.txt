# Inspection, tracing, and the formats of a profile.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(kaon_report OBJECT ${sources})
target_link_libraries(kaon_report PRIVATE kaon_internal kaon::json)
target_include_directories(kaon_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The page becomes one string literal.
foreach(part IN ITEMS style.css common.js plots.js tables.js page.html)
  cmake_path(GET part STEM name)
  file(READ page/${part} ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${part})
endforeach()
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT profile_page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)
