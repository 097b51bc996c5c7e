# The components are library, cli, ort (in src/ort) and python (in python). A wheel holds them all: its
# prefix is the root of the Python environment.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kaon)
install(TARGETS kaon EXPORT kaon INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/kaon TYPE INCLUDE)
install(EXPORT kaon NAMESPACE kaon:: FILE kaonTargets.cmake DESTINATION ${package_folder})
configure_package_config_file(cmake/kaonConfig.cmake.in kaonConfig.cmake INSTALL_DESTINATION ${package_folder}
                              PATH_VARS CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(kaonConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kaonConfig.cmake ${PROJECT_BINARY_DIR}/kaonConfigVersion.cmake
              cmake/kaon_add_model.cmake DESTINATION ${package_folder})

# Relative paths let the installed tree move.
file(RELATIVE_PATH pkgconfig_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH prefix_to_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/kaon.pc.in kaon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kaon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET kaon_cli)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cli)
  install(TARGETS kaon_cli)

  # conda-forge builds miniz only as a shared library, so the command takes a private copy along.
  if(miniz_FOUND AND KAON_BUNDLE_MINIZ)
    get_target_property(miniz_library miniz::miniz LOCATION)
    cmake_path(GET miniz_library EXTENSION miniz_extension)
    string(REGEX MATCH "^\\.so\\.[0-9]+" miniz_extension ${miniz_extension})
    if(miniz_extension)
      install(FILES ${miniz_library} DESTINATION lib/kaon RENAME libminiz${miniz_extension})
      set_target_properties(kaon_cli PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/kaon")
    endif()
  endif()
endif()
