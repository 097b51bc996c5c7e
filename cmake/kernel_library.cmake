# kaon::kernels, which is all that generated code links: the kernels, the routines that call them, and the types
# that describe a step. It has no reader, rewrite, planner or executor.
set(kept "\\.dir/(\\./)?((base|cpu|graph|host|kernels|standalone)/|plan/(cost|ports|size_arithmetic|survey)\\.)")
set(dropped "/(builder[a-z_]*|body_builder|crew|executable|execution|thread_pool|worker)\\.cc\\.o$")
add_library(kaon_kernels STATIC "$<FILTER:$<FILTER:${objects},INCLUDE,${kept}>,EXCLUDE,${dropped}>")
add_library(kaon::kernels ALIAS kaon_kernels)
target_include_directories(kaon_kernels PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(kaon_kernels PUBLIC cxx_std_20)
set_target_properties(kaon_kernels PROPERTIES EXPORT_NAME kernels LINKER_LANGUAGE CXX
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

# Only a generated source includes these. They are no stable interface.
set(internal_folder ${CMAKE_INSTALL_INCLUDEDIR}/kaon/internal)
add_library(kaon_kernel_headers INTERFACE)
add_library(kaon::kernel_headers ALIAS kaon_kernel_headers)
target_include_directories(kaon_kernel_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
                           $<INSTALL_INTERFACE:${internal_folder}>)
set_target_properties(kaon_kernel_headers PROPERTIES EXPORT_NAME kernel_headers)

install(TARGETS kaon_kernels kaon_kernel_headers EXPORT kaon COMPONENT library)
install(DIRECTORY base cpu graph host kernels plan standalone DESTINATION ${internal_folder} COMPONENT library
        FILES_MATCHING PATTERN *.h PATTERN simd EXCLUDE PATTERN math EXCLUDE)

include(${CMAKE_CURRENT_LIST_DIR}/kaon_add_model.cmake)
