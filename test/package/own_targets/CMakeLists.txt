# A parent that builds the dependencies itself, under the names that their makers give them. Its
# targets are empty, so it is only configured.
cmake_minimum_required(VERSION 3.22)
project(detect CXX)
foreach(library eigen fmt hwy spdlog yaml-cpp)
  add_library(${library} INTERFACE)
  target_compile_definitions(${library} INTERFACE "FROM_PARENT_$<MAKE_C_IDENTIFIER:${library}>")
endforeach()
add_library(Eigen3::Eigen ALIAS eigen)
add_library(fmt::fmt ALIAS fmt)
add_library(spdlog::spdlog ALIAS spdlog)
if(YAML_HAS_NAMESPACE)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

set(SIGHTLINE_BUILD_IO OFF)
add_subdirectory(${SIGHTLINE_SOURCE} sightline)
