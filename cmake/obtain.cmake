# kaon_obtain(<Package> [VERSION <least>] [CONDA <spec>...] [DEBIAN <name>...]
#             GIT <url> TAG <tag> | BINARIES <url>)
#
# Makes a library available from the first of these that has it:
#   1. the machine, by find_package;
#   2. conda-forge, if a conda client is installed;
#   3. the distribution's apt repositories;
#   4. its makers: an archive of binaries, or the tagged sources.
# Packages are unpacked under KAON_DEPS_DIR: nothing is installed, and root is not needed.
# Afterwards <Package>_FOUND is true, or <Package>_SOURCE holds the folder of the sources.

option(KAON_DOWNLOAD "Download the libraries that are not installed" ON)
set(KAON_DEPS_DIR ${PROJECT_BINARY_DIR}/deps CACHE PATH "Where downloaded libraries are kept")
set(kaon_downloads ${KAON_DEPS_DIR}/${CMAKE_SYSTEM_PROCESSOR})

find_program(KAON_CONDA NAMES micromamba mamba conda)
find_program(KAON_APT_GET apt-get)
include(FetchContent)

# Runs a package client. A failure is only reported, since the next source may have the library.
function(kaon_try)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE result OUTPUT_QUIET ERROR_VARIABLE errors)
  if(NOT result EQUAL 0)
    message(STATUS "  ${ARGV0} failed: ${errors}")
  endif()
endfunction()

function(kaon_unpack_conda folder)
  message(STATUS "Downloading ${ARGV1} from conda-forge")
  file(REMOVE_RECURSE ${folder})
  kaon_try(${KAON_CONDA} create --yes --quiet --no-deps --prefix ${folder}
           --override-channels --channel conda-forge ${ARGN})
endfunction()

function(kaon_unpack_debian folder)
  list(JOIN ARGN " " names)
  message(STATUS "Downloading ${names} with apt")
  # A package list of our own is never stale, needs no root, and may be for another architecture.
  set(state ${kaon_downloads}/apt)
  set(apt ${KAON_APT_GET} -o Dir::State::Lists=${state} -o Dir::Cache=${state} -o Acquire::Retries=1)
  if(KAON_DEBIAN_ARCHITECTURE)
    list(APPEND apt -o APT::Architecture=${KAON_DEBIAN_ARCHITECTURE})
  endif()
  get_property(updated GLOBAL PROPERTY kaon_apt_updated)
  if(NOT updated)
    file(MAKE_DIRECTORY ${state}/partial)
    kaon_try(${apt} update)
    set_property(GLOBAL PROPERTY kaon_apt_updated TRUE)
  endif()

  file(REMOVE_RECURSE ${folder})
  file(MAKE_DIRECTORY ${folder})
  kaon_try(${apt} download ${ARGN} WORKING_DIRECTORY ${folder})
  file(GLOB archives ${folder}/*.deb)
  foreach(archive IN LISTS archives)
    kaon_try(dpkg-deb --extract ${archive} ${folder})
  endforeach()
endfunction()

function(kaon_obtain package)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "VERSION;GIT;TAG;BINARIES" "CONDA;DEBIAN")
  set(folder ${kaon_downloads}/${package})
  list(APPEND CMAKE_PREFIX_PATH ${folder} ${folder}/usr)
  list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(request ${package} ${arg_VERSION} GLOBAL)

  if(NOT KAON_DOWNLOAD)
    find_package(${request} REQUIRED)
  endif()
  find_package(${request} QUIET)
  if(NOT ${package}_FOUND AND arg_CONDA AND KAON_CONDA)
    kaon_unpack_conda(${folder} ${arg_CONDA})
    find_package(${request} QUIET)
  endif()
  if(NOT ${package}_FOUND AND arg_DEBIAN AND KAON_APT_GET)
    kaon_unpack_debian(${folder} ${arg_DEBIAN})
    find_package(${request} QUIET)
  endif()
  if(NOT ${package}_FOUND AND arg_BINARIES)
    message(STATUS "Downloading ${arg_BINARIES}")
    FetchContent_Declare(${package} URL ${arg_BINARIES} SOURCE_DIR ${folder} SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(${package})
    find_package(${request} REQUIRED)
  endif()
  if(NOT ${package}_FOUND)
    message(STATUS "Downloading ${package} ${arg_TAG} from ${arg_GIT}")
    # The absent SOURCE_SUBDIR keeps the library's own build out: most are used as headers alone.
    FetchContent_Declare(${package} GIT_REPOSITORY ${arg_GIT} GIT_TAG ${arg_TAG} GIT_SUBMODULES ""
                         SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(${package})
    FetchContent_GetProperties(${package} SOURCE_DIR ${package}_SOURCE)
  endif()
  return(PROPAGATE ${package}_FOUND ${package}_SOURCE ${package}_VERSION ${package}_LIBRARY)
endfunction()
