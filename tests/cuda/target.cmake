# The stand-ins take the names of NVIDIA's libraries, each in a folder of its own for LD_LIBRARY_PATH.
find_path(KAON_CUDA_HEADERS nvrtc.h PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
set(stand_in ${CMAKE_CURRENT_LIST_DIR}/stand_in)
if(NOT KAON_CUDA_HEADERS OR CMAKE_CROSSCOMPILING)
  set_target_properties(cuda_tests PROPERTIES EXCLUDE_FROM_ALL ON)
  set_tests_properties(cuda PROPERTIES DISABLED ON)
  return()
endif()

add_library(stand_in_driver SHARED ${stand_in}/driver.cc ${stand_in}/host_kernel.cc ${stand_in}/threads.cc)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY stand_in/driver)
target_link_libraries(stand_in_driver PRIVATE ${CMAKE_DL_LIBS})
set(command "${CMAKE_CXX_COMPILER} -std=c++17 -w -shared -fPIC -fno-gnu-unique -ffp-contract=off -I'${stand_in}'")
target_compile_definitions(stand_in_driver PRIVATE
                           "COMPILE_COMMAND=\"${command} kernel.cc '$<TARGET_SONAME_FILE:stand_in_driver>'\"")

add_library(stand_in_nvrtc SHARED ${stand_in}/nvrtc.cc)
set_target_properties(stand_in_nvrtc PROPERTIES OUTPUT_NAME nvrtc SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY stand_in/nvrtc)

foreach(library stand_in_driver stand_in_nvrtc)
  target_include_directories(${library} SYSTEM PRIVATE ${KAON_CUDA_HEADERS})
  target_link_libraries(cuda_tests PRIVATE -Wl,--no-as-needed ${library})
endforeach()

set_property(TEST cuda APPEND PROPERTY ENVIRONMENT KAON_CACHE_DIR=)
if(TARGET kaon_ort)
  target_link_libraries(cuda_tests PRIVATE kaon_ort onnxruntime::headers)
else()
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/drop_in_test.cc PROPERTIES HEADER_FILE_ONLY ON)
endif()

add_executable(compile_kernels EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/every_kernel/compile_kernels.cc)
target_link_libraries(compile_kernels PRIVATE kaon_core)
