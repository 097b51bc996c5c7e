# glslang's C interface alone. Its own package would need its libraries, which Kaon opens at run time.
include(FindPackageHandleStandardArgs)

find_path(glslang_headers_INCLUDE_DIR glslang/Public/resource_limits_c.h)
if(glslang_headers_INCLUDE_DIR)
  file(STRINGS ${glslang_headers_INCLUDE_DIR}/glslang/build_info.h major REGEX "define GLSLANG_VERSION_MAJOR")
  string(REGEX MATCH "[0-9]+" glslang_headers_VERSION "${major}")
endif()
find_package_handle_standard_args(glslang_headers REQUIRED_VARS glslang_headers_INCLUDE_DIR
                                  VERSION_VAR glslang_headers_VERSION)

if(NOT glslang_headers_FOUND)
  unset(glslang_headers_INCLUDE_DIR CACHE)
elseif(NOT TARGET glslang_headers::headers)
  add_library(glslang_headers::headers INTERFACE IMPORTED)
  target_include_directories(glslang_headers::headers INTERFACE ${glslang_headers_INCLUDE_DIR})
endif()
