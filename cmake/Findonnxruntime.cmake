# ONNX Runtime's own CMake package names folders that its releases do not have.
# Defines onnxruntime::headers, and onnxruntime_LIBRARY for the tests to compare with.
include(${CMAKE_CURRENT_LIST_DIR}/headers_found.cmake)

find_path(onnxruntime_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
if(onnxruntime_INCLUDE_DIR)
  file(STRINGS ${onnxruntime_INCLUDE_DIR}/onnxruntime_c_api.h line REGEX "^#define ORT_API_VERSION ")
  string(REGEX MATCH "[0-9]+" onnxruntime_API_VERSION "${line}")
  string(REGEX REPLACE "/include(/onnxruntime(/core/session)?)?$" "" root ${onnxruntime_INCLUDE_DIR})
  file(GLOB onnxruntime_LIBRARY ${root}/lib*/libonnxruntime.so.1.${onnxruntime_API_VERSION}.*
       ${root}/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libonnxruntime.so.1.${onnxruntime_API_VERSION}.*)
  list(POP_BACK onnxruntime_LIBRARY library)
  set(onnxruntime_LIBRARY ${library})
  string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+$" onnxruntime_VERSION "${library}")
endif()
kaon_headers_found(onnxruntime onnxruntime_LIBRARY)
