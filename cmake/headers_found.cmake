include(FindPackageHandleStandardArgs)

# Ends a Find module, which has set <package>_INCLUDE_DIR and any other variables named, by defining
# <package>::headers.
macro(kaon_headers_found package)
  find_package_handle_standard_args(${package} REQUIRED_VARS ${package}_INCLUDE_DIR ${ARGN}
                                    VERSION_VAR ${package}_VERSION)
  if(NOT ${package}_FOUND)
    # A later search may find a newer release.
    unset(${package}_INCLUDE_DIR CACHE)
  elseif(NOT TARGET ${package}::headers)
    add_library(${package}::headers INTERFACE IMPORTED)
    target_include_directories(${package}::headers INTERFACE ${${package}_INCLUDE_DIR})
  endif()
endmacro()
