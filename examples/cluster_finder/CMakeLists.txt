cmake_minimum_required(VERSION 3.25)
project(cluster_finder LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(kaon REQUIRED)
  find_package(VulkanHeaders QUIET)
endif()
find_package(CUDAToolkit QUIET)

# One program for each kind of host that this machine has the headers of.
if(TARGET Vulkan::Headers)
  add_executable(cluster_finder_vulkan main.cc host_vulkan.cc)
  target_link_libraries(cluster_finder_vulkan PRIVATE kaon::kaon Vulkan::Headers ${CMAKE_DL_LIBS})
endif()
if(TARGET CUDA::cudart AND NOT CMAKE_CROSSCOMPILING)
  add_executable(cluster_finder_cuda main.cc host_cuda.cc)
  target_link_libraries(cluster_finder_cuda PRIVATE kaon::kaon CUDA::cudart)
endif()
