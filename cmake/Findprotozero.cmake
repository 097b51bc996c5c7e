# protozero ships no CMake package.
include(${CMAKE_CURRENT_LIST_DIR}/headers_found.cmake)

find_path(protozero_INCLUDE_DIR protozero/pbf_reader.hpp)
kaon_headers_found(protozero)
