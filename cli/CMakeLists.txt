# Everything but the argument parser, so that tests can link it.
file(GLOB sources CONFIGURE_DEPENDS commands/*.cc data/*.cc formats/*.cc support/*.cc)
add_library(kaon_cli_core STATIC ${sources})
target_include_directories(kaon_cli_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(kaon_cli_core PUBLIC kaon::embedded kaon::fmt PRIVATE kaon::json kaon::miniz Threads::Threads)
# A seed gives the same random inputs on every CPU.
target_compile_options(kaon_cli_core PRIVATE -ffp-contract=off)

# `kaon config` finds the rest of the installation from its own folder, so the tree can move.
foreach(place IN ITEMS "PREFIX;." "INCLUDE;${CMAKE_INSTALL_INCLUDEDIR}" "LIB;${CMAKE_INSTALL_LIBDIR}" "ORT;${KAON_ORT_DIR}")
  list(POP_FRONT place name folder)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH folder ${CMAKE_INSTALL_FULL_BINDIR} ${folder})
  set_property(SOURCE commands/config.cc APPEND PROPERTY COMPILE_DEFINITIONS KAON_TO_${name}="${folder}")
endforeach()

add_executable(kaon_cli main.cc)
set_target_properties(kaon_cli PROPERTIES OUTPUT_NAME kaon)
target_link_libraries(kaon_cli PRIVATE kaon_cli_core kaon::cli11)
