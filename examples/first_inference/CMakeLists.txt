cmake_minimum_required(VERSION 3.25)
project(first_inference LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(kaon REQUIRED)
endif()

add_executable(first_inference main.cc)
target_link_libraries(first_inference PRIVATE kaon::kaon)
