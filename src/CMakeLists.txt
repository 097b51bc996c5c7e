# kaon_core holds the whole engine, so that tests can reach inside; kaon is what users link.
file(GLOB sources CONFIGURE_DEPENDS base/*.cc graph/*.cc onnx/*.cc onnx/lower/*.cc rewrite/*.cc plan/*.cc
     kernels/*.cc kernels/math/*.cc host/*.cc cpu/*.cc standalone/*.cc codegen/*.cc gpu/*.cc gpu/*/*.cc session/*.cc)
file(GLOB simd_sources CONFIGURE_DEPENDS kernels/simd/*.cc)

add_library(kaon_internal INTERFACE)
target_include_directories(kaon_internal INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(kaon_internal INTERFACE cxx_std_20)
# Contraction would let the compiler choose where to round.
target_compile_options(kaon_internal INTERFACE -ffp-contract=off -fno-fast-math -fno-math-errno)

# GPU kernels are compiled when a model loads, so the library holds their text.
file(GLOB gpu_kernels CONFIGURE_DEPENDS gpu/kernels/*)
set(embedder ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake)
add_custom_command(OUTPUT gpu_kernels.cc DEPENDS ${gpu_kernels} ${embedder}
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/gpu/kernels
                           -DOUTPUT=gpu_kernels.cc -P ${embedder})

add_library(kaon_portable OBJECT ${sources} ${CMAKE_CURRENT_BINARY_DIR}/gpu_kernels.cc)
target_link_libraries(kaon_portable PRIVATE kaon_internal kaon::protozero)
# Only the Vulkan driver sees these headers.
file(GLOB vulkan_sources gpu/vulkan/*.cc)
set_source_files_properties(${vulkan_sources} PROPERTIES INCLUDE_DIRECTORIES
  "$<TARGET_PROPERTY:kaon::vulkan,INTERFACE_INCLUDE_DIRECTORIES>;$<TARGET_PROPERTY:kaon::glslang,INTERFACE_INCLUDE_DIRECTORIES>")
target_compile_definitions(kaon_portable PRIVATE KAON_VERSION="${PROJECT_VERSION}")
add_subdirectory(report)
set(objects $<TARGET_OBJECTS:kaon_portable> $<TARGET_OBJECTS:kaon_report>)

# Compiles kernels/simd for one instruction set. Highway is used as headers alone.
function(kaon_add_isa name highway_target)
  add_library(kaon_${name} OBJECT ${simd_sources})
  target_link_libraries(kaon_${name} PRIVATE kaon_internal kaon::highway)
  target_compile_definitions(kaon_${name} PRIVATE KAON_ISA=${name} ${highway_target} HWY_DISABLE_PCLMUL_AES)
  # In these builds Highway has assertions, which would call its library.
  if(KAON_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL Debug)
    target_compile_definitions(kaon_${name} PRIVATE HWY_HEADER_ONLY)
  endif()
  if(NOT name STREQUAL scalar)
    kaon_sanitize_lightly(kaon_${name})
  endif()
  # Tools such as clang-tidy need each source once.
  if(NOT name MATCHES "avx512|neon")
    set_target_properties(kaon_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
  set(objects ${objects} $<TARGET_OBJECTS:kaon_${name}> PARENT_SCOPE)
endfunction()

kaon_add_isa(scalar HWY_COMPILE_ONLY_SCALAR)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  kaon_add_isa(avx2 "HWY_COMPILE_ONLY_STATIC;HWY_BASELINE_TARGETS=HWY_AVX2")
  kaon_add_isa(avx512 "HWY_COMPILE_ONLY_STATIC;HWY_BASELINE_TARGETS=HWY_AVX3")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  kaon_add_isa(neon "HWY_COMPILE_ONLY_STATIC;HWY_BASELINE_TARGETS=HWY_NEON_WITHOUT_AES")
endif()

add_library(kaon_core STATIC ${objects})
target_link_libraries(kaon_core PUBLIC kaon_internal Threads::Threads ${CMAKE_DL_LIBS})

add_library(kaon SHARED ${objects})
add_library(kaon::kaon ALIAS kaon)
target_link_libraries(kaon PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(kaon PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(kaon PUBLIC cxx_std_20)
configure_file(${PROJECT_SOURCE_DIR}/cmake/kaon.map.in kaon.map @ONLY)
target_link_options(kaon PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/kaon.map)

# The build tree is laid out like an installation, so `kaon config` works in it.
set_target_properties(kaon PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
if(NOT EXISTS ${PROJECT_BINARY_DIR}/include)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
endif()

# The public API, linked statically: the command and the Python module then run from anywhere.
add_library(kaon_embedded INTERFACE)
add_library(kaon::embedded ALIAS kaon_embedded)
target_include_directories(kaon_embedded INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(kaon_embedded INTERFACE $<LINK_ONLY:kaon_core>)

include(${PROJECT_SOURCE_DIR}/cmake/kernel_library.cmake)
