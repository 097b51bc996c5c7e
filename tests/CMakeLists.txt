# Each folder NAME with C++ sources becomes the executable NAME_tests. A folder that needs more than the
# core says so in a file NAME/target.cmake. support/ is shared by all.

add_library(kaon_test_base INTERFACE)
target_include_directories(kaon_test_base INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kaon_test_base INTERFACE kaon_core kaon::protozero GTest::gmock rapidcheck)
target_compile_definitions(kaon_test_base INTERFACE KAON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# conda's test libraries load the newer libstdc++ that lies beside them, which the linker does not see.
target_link_options(kaon_test_base INTERFACE LINKER:--allow-shlib-undefined)
# Test code is most of the build and none of the run time.
target_compile_options(kaon_test_base INTERFACE -O1)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
if(support_sources)
  add_library(kaon_test_support STATIC ${support_sources})
  target_link_libraries(kaon_test_support PUBLIC kaon_test_base)
else()
  add_library(kaon_test_support ALIAS kaon_test_base)
endif()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cc)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders support)

foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE kaon_test_support GTest::gmock_main)
  add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
  include(${folder}/target.cmake OPTIONAL)
endforeach()
add_subdirectory(fuzz/targets)
