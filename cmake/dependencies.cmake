# The libraries that Kaon is built with. None is needed to use an installed Kaon.
include(${CMAKE_CURRENT_LIST_DIR}/obtain.cmake)

# Defines kaon::<name> as the headers of a package, without the library that it may come with.
function(kaon_use_headers name package imported_target source_folder)
  if(${package}_FOUND)
    get_target_property(folders ${imported_target} INTERFACE_INCLUDE_DIRECTORIES)
  else()
    set(folders ${${package}_SOURCE}/${source_folder})
  endif()
  add_library(kaon::${name} INTERFACE IMPORTED)
  target_include_directories(kaon::${name} INTERFACE ${folders})
endfunction()

# Builds a package that came as sources, statically.
function(kaon_build_if_source package)
  if(NOT ${package}_FOUND)
    set(BUILD_SHARED_LIBS OFF)
    set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
    add_subdirectory(${${package}_SOURCE} ${PROJECT_BINARY_DIR}/_deps/${package} EXCLUDE_FROM_ALL SYSTEM)
  endif()
endfunction()

find_package(Threads REQUIRED)

kaon_obtain(hwy VERSION 1.4 CONDA libhwy=1.4 GIT https://github.com/google/highway TAG 1.4.0)
kaon_use_headers(highway hwy hwy::hwy .)

kaon_obtain(protozero DEBIAN libprotozero-dev GIT https://github.com/mapbox/protozero TAG v1.7.1)
kaon_use_headers(protozero protozero protozero::headers include)

# The libraries of these two are opened at run time, and only for the device "vulkan".
kaon_obtain(VulkanHeaders VERSION 1.3.255 CONDA libvulkan-headers=1.4
            GIT https://github.com/KhronosGroup/Vulkan-Headers TAG v1.4.341)
kaon_use_headers(vulkan VulkanHeaders Vulkan::Headers include)

kaon_obtain(glslang_headers VERSION 16 CONDA glslang=16 GIT https://github.com/KhronosGroup/glslang TAG 16.0.0)
kaon_use_headers(glslang glslang_headers glslang_headers::headers .)

kaon_obtain(nlohmann_json VERSION 3.11 CONDA nlohmann_json=3.12 DEBIAN nlohmann-json3-dev
            GIT https://github.com/nlohmann/json TAG v3.12.0)
kaon_use_headers(json nlohmann_json nlohmann_json::nlohmann_json include)

if(KAON_BUILD_CLI)
  kaon_obtain(CLI11 VERSION 2.7 CONDA cli11=2.7 DEBIAN libcli11-dev
              GIT https://github.com/CLIUtils/CLI11 TAG v2.7.2)
  kaon_use_headers(cli11 CLI11 CLI11::CLI11 include)

  kaon_obtain(fmt VERSION 10 CONDA fmt=12 GIT https://github.com/fmtlib/fmt TAG 12.2.0)
  kaon_use_headers(fmt fmt fmt::fmt-header-only include)
  target_compile_definitions(kaon::fmt INTERFACE FMT_HEADER_ONLY)

  kaon_obtain(miniz CONDA miniz=3.1 GIT https://github.com/richgel999/miniz TAG 3.1.1)
  kaon_build_if_source(miniz)
  add_library(kaon::miniz INTERFACE IMPORTED)
  target_link_libraries(kaon::miniz INTERFACE $<IF:$<BOOL:${miniz_FOUND}>,miniz::miniz,miniz>)
endif()

# The drop-in takes only the header. The tests compare with the library, which needs conda's C++ runtime.
if(KAON_BUILD_ORT)
  string(REPLACE x86_64 x64 processor ${CMAKE_SYSTEM_PROCESSOR})
  kaon_obtain(onnxruntime VERSION 1.24 CONDA "onnxruntime-cpp=1.24.2=*cpu" libstdcxx libgcc BINARIES
              https://github.com/microsoft/onnxruntime/releases/download/v1.24.2/onnxruntime-linux-${processor}-1.24.2.tgz)
endif()

# Not downloaded from conda-forge, whose builds would bring their own C++ runtime into the tests.
if(KAON_BUILD_TESTS)
  kaon_obtain(GTest VERSION 1.12 DEBIAN libgtest-dev libgmock-dev
              GIT https://github.com/google/googletest TAG v1.17.0)
  kaon_build_if_source(GTest)

  # For an example, which runs on the machine that builds it.
  if(NOT CMAKE_CROSSCOMPILING)
    kaon_obtain(TBB CONDA tbb-devel tbb libstdcxx libgcc DEBIAN libtbb-dev libtbb12 libtbbmalloc2 libtbbbind-2-5
                GIT https://github.com/uxlfoundation/oneTBB TAG v2022.3.0)
    set(TBB_TEST OFF CACHE BOOL "")
    kaon_build_if_source(TBB)
  endif()

  # RapidCheck has no releases; this is the commit that Debian ships.
  kaon_obtain(rapidcheck DEBIAN librapidcheck-dev GIT https://github.com/emil-e/rapidcheck TAG 08b5058)
  kaon_build_if_source(rapidcheck)
  if(NOT rapidcheck_FOUND)
    target_include_directories(rapidcheck INTERFACE $<BUILD_INTERFACE:${rapidcheck_SOURCE}/extras/gtest/include>)
  endif()
endif()
