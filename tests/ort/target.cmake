if(NOT TARGET kaon_ort)
  set_target_properties(ort_tests PROPERTIES EXCLUDE_FROM_ALL TRUE)
  set_tests_properties(ort PROPERTIES DISABLED TRUE)
  return()
endif()

set_target_properties(ort_tests PROPERTIES LINK_LIBRARIES "kaon_ort;onnxruntime::headers;GTest::gmock_main")
target_link_options(ort_tests PRIVATE $<TARGET_PROPERTY:kaon_test_base,INTERFACE_LINK_OPTIONS>)

# Linked against the real library. tests/python/test_drop_in.py runs it on both.
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/client/*.cc)
add_executable(ort_client ${sources})
target_link_libraries(ort_client PRIVATE onnxruntime::headers ${onnxruntime_LIBRARY} Threads::Threads)
target_compile_options(ort_client PRIVATE -O0)
# With new tags, LD_LIBRARY_PATH comes before the program's own search path.
target_link_options(ort_client PRIVATE LINKER:--allow-shlib-undefined,--enable-new-dtags)
