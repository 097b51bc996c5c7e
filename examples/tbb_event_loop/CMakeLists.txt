cmake_minimum_required(VERSION 3.25)
project(tbb_event_loop LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(kaon REQUIRED)
  find_package(TBB REQUIRED)
endif()

add_executable(tbb_event_loop main.cc)
target_link_libraries(tbb_event_loop PRIVATE kaon::kaon TBB::tbb)
