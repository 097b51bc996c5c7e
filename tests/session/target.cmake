# The quick part of the sanitizer tests. Only what a call runs, and the file reader, is compiled again with a
# sanitizer. The linker takes the rest of the engine from kaon_core.
function(kaon_add_sanitized_tests name sanitizers)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  kaon_sanitizer_flags(flags ${sanitizers})
  target_compile_options(${name} PRIVATE ${flags} -O0)
  target_link_options(${name} PRIVATE ${flags} LINKER:--allow-shlib-undefined)
  target_compile_definitions(${name} PRIVATE KAON_VERSION="${PROJECT_VERSION}")
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE $<LINK_ONLY:kaon_test_support> kaon_core kaon::protozero GTest::gmock_main)
  target_precompile_headers(${name} PRIVATE <algorithm> <cmath> <filesystem> <functional> <map> <memory_resource>
                            <mutex> <numeric> <ranges> <sstream> <thread> <unordered_map> <variant>)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

set(calls src/base/*.cc src/cpu/*.cc src/session/*.cc)
kaon_add_sanitized_tests(quick_tsan thread ${calls} tests/session/*.cc tests/flow/*.cc)
kaon_add_sanitized_tests(quick_asan address,undefined ${calls} src/host/*.cc src/kernels/*.cc src/onnx/proto.cc
                         src/onnx/tensor_data.cc src/plan/shape_program.cc)
target_sources(quick_asan PRIVATE $<TARGET_OBJECTS:session_tests> $<TARGET_OBJECTS:flow_tests>)
add_dependencies(quick_asan session_tests flow_tests)
