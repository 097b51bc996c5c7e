cmake_minimum_required(VERSION 3.25)
project(kaon VERSION 0.1.0 DESCRIPTION "ONNX inference engine for physics experiments" LANGUAGES CXX)

option(KAON_BUILD_CLI "Build the kaon command" ${PROJECT_IS_TOP_LEVEL})
option(KAON_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(KAON_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(src)
if(KAON_BUILD_CLI AND EXISTS ${PROJECT_SOURCE_DIR}/cli/CMakeLists.txt)
  add_subdirectory(cli)
endif()
if(KAON_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
