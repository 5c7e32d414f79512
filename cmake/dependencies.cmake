# How a dependency is found, and how the installed package finds it again.
include(${CMAKE_CURRENT_LIST_DIR}/pinned.cmake)

# Notes what users of an installed static library need for `dependency`: the target to LINK, and
# either the LOOKUP in sightline-config.cmake.in that makes it, or our own ARCHIVE behind it.
function(sightline_record dependency)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LINK;LOOKUP;ARCHIVE" "")
  foreach(fact LINK LOOKUP ARCHIVE)
    set_property(GLOBAL PROPERTY SIGHTLINE_${fact}_${dependency} ${arg_${fact}})
  endforeach()
endfunction()

# An imported target is seen only from this folder down, so it cannot clash with a parent's.
function(sightline_stand_in target)
  add_library(${target} INTERFACE IMPORTED)
  target_link_libraries(${target} INTERFACE ${ARGN})
endfunction()

function(sightline_first_target variable)
  foreach(name IN LISTS ARGN)
    if(TARGET ${name})
      set(${variable} ${name} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# A folder may add to the message with SIGHTLINE_OTHER_ADVICE.
function(sightline_fetch_or_fail target description debian_package pin)
  if(pin AND SIGHTLINE_FETCH_DEPENDENCIES)
    cmake_language(CALL sightline_fetch_${pin} ${target})
    return()
  elseif(pin)
    set(fetching "-DSIGHTLINE_FETCH_DEPENDENCIES=ON downloads it instead")
  else()
    set(fetching "SIGHTLINE_FETCH_DEPENDENCIES does not cover it")
  endif()
  message(FATAL_ERROR "Sightline needs ${description}, which was not found. Install it "
    "(${debian_package} on Debian), or add its prefix to CMAKE_PREFIX_PATH. ${fetching}. "
    "${SIGHTLINE_OTHER_ADVICE}")
endfunction()

# Makes `target` usable: the parent project's (also under a name after OR), else that of the
# system's `package`, else the version that pinned.cmake has as PIN.
function(sightline_require_package target package version)
  cmake_parse_arguments(PARSE_ARGV 3 arg "HEADERS_ONLY" "OR;DEBIAN;PIN" "")
  unset(found)
  sightline_first_target(found ${target} ${arg_OR})
  if(NOT found)
    find_package(${package} ${version} QUIET)
    sightline_first_target(found ${target} ${arg_OR})
  endif()
  if(NOT found)
    sightline_fetch_or_fail(${target} "${package} ${version} or later" ${arg_DEBIAN} "${arg_PIN}")
    return()
  endif()
  if(NOT found STREQUAL target)
    sightline_stand_in(${target} ${found})
  endif()
  if(${package}_VERSION)
    set(version ${${package}_VERSION})
  endif()
  if(${package}_DIR)
    set(hint " HINTS \"${${package}_DIR}\"")
  else()
    set(hint "")
  endif()
  if(NOT arg_HEADERS_ONLY)
    sightline_record(${target} LINK ${found}
                     LOOKUP "_sightline_find_package(${package} ${version}${hint})")
  endif()
endfunction()

# The same for a C library that brings no CMake package. Its target is sightline::`name`.
function(sightline_require_library name header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "DEBIAN;PIN" "")
  string(TOUPPER SIGHTLINE_${name} prefix)
  find_library(${prefix}_LIBRARY ${name})
  find_path(${prefix}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name} lib${name})
  mark_as_advanced(${prefix}_LIBRARY ${prefix}_INCLUDE_DIR)
  if(NOT ${prefix}_LIBRARY OR NOT ${prefix}_INCLUDE_DIR)
    sightline_fetch_or_fail(sightline::${name} lib${name} ${arg_DEBIAN} "${arg_PIN}")
    return()
  endif()
  sightline_stand_in(sightline::${name} ${${prefix}_LIBRARY})
  target_include_directories(sightline::${name} INTERFACE ${${prefix}_INCLUDE_DIR})
  cmake_path(GET ${prefix}_LIBRARY PARENT_PATH folder)
  sightline_record(sightline::${name} LINK sightline::${name}
                   LOOKUP "_sightline_find_library(${name} \"${folder}\")")
endfunction()

# Gives one of our libraries private dependencies. Only a static one passes them on when installed.
function(sightline_link_dependencies library)
  foreach(dependency IN LISTS ARGN)
    target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:${dependency}>)
    get_property(installed GLOBAL PROPERTY SIGHTLINE_LINK_${dependency})
    if(BUILD_SHARED_LIBS)
      target_link_libraries(${library}_internals INTERFACE $<LINK_ONLY:${dependency}>)
    elseif(installed)
      target_link_libraries(${library} INTERFACE $<INSTALL_INTERFACE:$<LINK_ONLY:${installed}>>)
    endif()
  endforeach()
  set_property(TARGET ${library} APPEND PROPERTY SIGHTLINE_DEPENDENCIES ${ARGN})
endfunction()
