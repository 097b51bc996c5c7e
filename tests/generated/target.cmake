# The test networks as generated code. It and the tests are compiled with the flags that move results most.
add_executable(generated_writer ${CMAKE_CURRENT_LIST_DIR}/writer/main.cc)
target_link_libraries(generated_writer PRIVATE kaon_test_support)
set(source ${CMAKE_CURRENT_BINARY_DIR}/generated/networks.cc)
add_custom_command(OUTPUT ${source} COMMAND generated_writer generated DEPENDS generated_writer)
target_sources(generated_tests PRIVATE ${source})
target_compile_options(generated_tests PRIVATE -O3 -ffast-math -ffp-contract=fast)
