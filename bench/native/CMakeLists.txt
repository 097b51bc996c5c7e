# The C++ half of `python -m bench.cpp`. It opens both libonnxruntime at run time, so they can take turns.
add_executable(kaon_bench engines.cc main.cc onnxruntime_client.cc)
target_link_libraries(kaon_bench PRIVATE kaon_cli_core onnxruntime::headers ${CMAKE_DL_LIBS})
add_dependencies(kaon_bench kaon_ort)
