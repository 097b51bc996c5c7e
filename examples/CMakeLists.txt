# The examples as part of Kaon's own build. Each with a CMakeLists.txt is also a project of its own.

# conda's libraries load the newer libstdc++ that lies beside them, which the linker does not see.
add_link_options(LINKER:--allow-shlib-undefined,--enable-new-dtags)

add_subdirectory(first_inference)
add_subdirectory(cluster_finder)
if(TARGET TBB::tbb)
  add_subdirectory(tbb_event_loop)
endif()
if(KAON_BUILD_ORT)
  add_executable(drop_in drop_in/main.cc)
  target_link_libraries(drop_in PRIVATE onnxruntime::headers ${onnxruntime_LIBRARY})
endif()
