# protozero ships no CMake package.
include(FindPackageHandleStandardArgs)

find_path(protozero_INCLUDE_DIR protozero/pbf_reader.hpp)
find_package_handle_standard_args(protozero REQUIRED_VARS protozero_INCLUDE_DIR)

if(protozero_FOUND AND NOT TARGET protozero::protozero)
  add_library(protozero::protozero INTERFACE IMPORTED)
  target_include_directories(protozero::protozero INTERFACE ${protozero_INCLUDE_DIR})
endif()
