if(TARGET kaon_cli_core)
  # Like the command, these tests see the engine through its public headers alone.
  set_target_properties(cli_tests PROPERTIES LINK_LIBRARIES "kaon_cli_core;GTest::gmock_main")
  target_compile_options(cli_tests PRIVATE $<TARGET_PROPERTY:kaon_test_base,INTERFACE_COMPILE_OPTIONS>)
  target_link_options(cli_tests PRIVATE $<TARGET_PROPERTY:kaon_test_base,INTERFACE_LINK_OPTIONS>)
else()
  set_target_properties(cli_tests PROPERTIES EXCLUDE_FROM_ALL TRUE)
  set_tests_properties(cli PROPERTIES DISABLED TRUE)
endif()
