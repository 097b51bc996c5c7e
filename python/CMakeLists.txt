find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
nanobind_add_module(_kaon NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_kaon PRIVATE kaon::embedded Python::NumPy)
target_link_options(_kaon PRIVATE LINKER:--exclude-libs,ALL)
cmake_path(APPEND SKBUILD_PLATLIB_DIR kaon OUTPUT_VARIABLE package_folder)
install(TARGETS _kaon DESTINATION ${package_folder} COMPONENT python)

# With these links the package can be imported from the build tree: PYTHONPATH=BUILD/python.
set_target_properties(_kaon PROPERTIES LIBRARY_OUTPUT_DIRECTORY kaon)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/kaon)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} kaon/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()
