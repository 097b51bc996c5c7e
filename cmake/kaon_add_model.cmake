# A static library NAME from a generated source, whose header lies beside it.
function(kaon_add_generated name source)
  cmake_path(GET source PARENT_PATH folder)
  add_library(${name} STATIC ${source})
  target_include_directories(${name} PUBLIC ${folder})
  target_link_libraries(${name} PUBLIC kaon::kernels PRIVATE kaon::kernel_headers)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

#   kaon_add_model(NAME MODEL [WEIGHTS embedded|file] [PROFILE])
#
# A static library NAME with the header NAME.h, generated anew whenever the model changes. The variable
# NAME_WEIGHTS gets the path of the safetensors file, for a model that has one.
function(kaon_add_model name model)
  cmake_parse_arguments(PARSE_ARGV 2 arg PROFILE WEIGHTS "")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "expected kaon_add_model(NAME MODEL [WEIGHTS embedded|file] [PROFILE])")
  endif()
  if(TARGET kaon_cli)
    set(command kaon_cli)
  elseif(KAON_COMMAND)
    set(command ${KAON_COMMAND})
  else()
    message(FATAL_ERROR "kaon_add_model needs the kaon command: set KAON_COMMAND, or KAON_BUILD_CLI=ON")
  endif()

  set(options --name ${name})
  if(DEFINED arg_WEIGHTS)
    list(APPEND options --weights ${arg_WEIGHTS})
  endif()
  if(arg_PROFILE)
    list(APPEND options --profile)
  endif()
  cmake_path(ABSOLUTE_PATH model NORMALIZE)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/kaon_models/${name})
  add_custom_command(OUTPUT ${folder}/${name}.cc ${folder}/${name}.h
                     COMMAND ${command} generate ${model} -o ${folder} ${options}
                     DEPENDS ${model} ${command} VERBATIM)
  kaon_add_generated(${name} ${folder}/${name}.cc)
  set(${name}_WEIGHTS ${folder}/${name}.safetensors PARENT_SCOPE)
endfunction()
