# glslang's C interface alone. Its own package would need its libraries, which Kaon opens at run time.
include(${CMAKE_CURRENT_LIST_DIR}/headers_found.cmake)

find_path(glslang_headers_INCLUDE_DIR glslang/Public/resource_limits_c.h)
if(glslang_headers_INCLUDE_DIR)
  file(STRINGS ${glslang_headers_INCLUDE_DIR}/glslang/build_info.h major REGEX "define GLSLANG_VERSION_MAJOR")
  string(REGEX MATCH "[0-9]+" glslang_headers_VERSION "${major}")
endif()
kaon_headers_found(glslang_headers)
