# libonnxruntime.so.1, with the engine inside, in a folder of its own.

# The name of every function in the header's table, so that none is left a null pointer.
set(header ${onnxruntime_INCLUDE_DIR}/onnxruntime_c_api.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
file(READ ${header} table)
string(FIND "${table}" "\nstruct OrtApi {" start)
string(SUBSTRING "${table}" ${start} -1 table)
string(FIND "${table}" "\n};" length)
string(SUBSTRING "${table}" 0 ${length} table)
string(REPLACE "ORT_CLASS_RELEASE(" "ORT_API2_STATUS(Release" table "${table}")
string(REGEX MATCHALL "(ORT_API2_STATUS\\(|ORT_API_T\\([^,]+, *|ORT_API_CALL\\* *)[A-Za-z0-9_]+" functions "${table}")
list(TRANSFORM functions REPLACE ".*[^A-Za-z0-9_]([A-Za-z0-9_]+)$" "KAON_ORT_FUNCTION(\\1)")
list(JOIN functions "\n" functions)
file(CONFIGURE OUTPUT functions.inc CONTENT "${functions}\n")

# A program asks for the symbol version of the release that it was linked with. The loader is content if the
# library defines that version, and the symbol itself has none.
set(versions "VERS_1 { local: _Z*; };\n")
string(REGEX REPLACE "^1\\.([0-9]+).*" "\\1" newest ${onnxruntime_VERSION})
foreach(minor RANGE 14 ${newest})
  foreach(patch RANGE 9)
    string(APPEND versions "VERS_1.${minor}.${patch} {};\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT versions.map CONTENT "${versions}")

file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/alias\\.cc$")
add_library(kaon_ort SHARED ${sources})
target_include_directories(kaon_ort PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(kaon_ort PRIVATE KAON_ORT_VERSION="${onnxruntime_VERSION}")
target_link_libraries(kaon_ort PRIVATE kaon_core onnxruntime::headers)
target_link_options(kaon_ort PRIVATE LINKER:--exclude-libs,ALL LINKER:-soname,libonnxruntime.so.1)
set_target_properties(kaon_ort PROPERTIES SUFFIX .so.1)

add_library(kaon_ort_alias SHARED alias.cc)
target_link_libraries(kaon_ort_alias PRIVATE kaon_internal)
target_link_options(kaon_ort_alias PRIVATE LINKER:--filter=libonnxruntime.so.1)
add_dependencies(kaon_ort kaon_ort_alias)

set(folder ${PROJECT_BINARY_DIR}/${KAON_ORT_DIR})
foreach(target kaon_ort kaon_ort_alias)
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/versions.map)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME onnxruntime NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${folder}
                        LINK_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/versions.map)
endforeach()
set_target_properties(kaon_ort_alias PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
install(TARGETS kaon_ort kaon_ort_alias DESTINATION ${KAON_ORT_DIR} COMPONENT ort)

# Before 1.19, a program asked for the library by its whole version.
file(MAKE_DIRECTORY ${folder})
foreach(release 14.0 14.1 15.0 15.1 16.0 16.1 16.2 16.3 17.0 17.1 17.3 18.0 18.1 18.2)
  file(CREATE_LINK libonnxruntime.so ${folder}/libonnxruntime.so.1.${release} SYMBOLIC)
  install(FILES ${folder}/libonnxruntime.so.1.${release} DESTINATION ${KAON_ORT_DIR} COMPONENT ort)
endforeach()
