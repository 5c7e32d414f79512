find_package(GTest REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(liblzf REQUIRED IMPORTED_TARGET liblzf)
find_package(PNG REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

function(sightline_configure_test target)
  sightline_configure_target(${target})
  # Tests spend their time in the library, so they are compiled for a quick build.
  target_compile_options(${target} PRIVATE -O1 -fno-strict-aliasing)
  target_compile_definitions(${target} PRIVATE SIGHTLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE sightline::sightline sightline::io ${SIGHTLINE_EMULATOR}
    Eigen3::Eigen fmt::fmt hwy::hwy spdlog::spdlog rapidcheck GTest::gmock)
endfunction()

sightline_sources(support_sources test/support)
add_library(sightline_test_support OBJECT EXCLUDE_FROM_ALL ${support_sources})
sightline_configure_test(sightline_test_support)

# The other folders have programs of their own.
sightline_sources_under(test_sources test)
list(FILTER test_sources EXCLUDE REGEX
  "/test/(bench|docs|fuzz|kernels/ascend|kernels/cuda|package|released|soak|support)/([a-z_]+/)?[^/]+$")
set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sightline)
if(CMAKE_CROSSCOMPILING)
  # Of the program's tests, two hold the kernels to the recorded results. They go through the shell.
  list(FILTER test_sources EXCLUDE REGEX "/test/cli/[^/]*$")
  list(APPEND test_sources cli/nms_command_test.cpp cli/learned_head_test.cpp)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  file(GENERATE OUTPUT ${program}.sh CONTENT "#!/bin/sh\nexec '${emulator}' '${program}' \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  string(APPEND program .sh)
endif()
if(NOT SIGHTLINE_ASCEND)
  sightline_sources(emulator_tests test/kernels/ascend)
endif()
# These run on whatever device_contexts() gives, so the CUDA test programs have them too.
set(shared_suite ops/properties_test.cpp ops/test_tensor.cpp kernels/backend_test.cpp
  kernels/two_calls_test.cpp)
list(TRANSFORM shared_suite PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
list(REMOVE_ITEM test_sources ${shared_suite})
add_library(sightline_shared_suite OBJECT EXCLUDE_FROM_ALL ${shared_suite})
sightline_configure_test(sightline_shared_suite)

# These have long loops of their own. The others are not worth optimising.
set(loop_tests ${test_sources})
list(FILTER loop_tests INCLUDE REGEX "/test/nms/[^/]+$")
add_library(sightline_loop_tests OBJECT EXCLUDE_FROM_ALL ${loop_tests})
sightline_configure_test(sightline_loop_tests)
set(other_tests ${test_sources} ${emulator_tests})
list(REMOVE_ITEM other_tests ${loop_tests})

add_executable(sightline_tests EXCLUDE_FROM_ALL ${other_tests})
sightline_configure_test(sightline_tests)
target_compile_options(sightline_tests PRIVATE -O0)
if(CMAKE_UNITY_BUILD)
  target_precompile_headers(sightline_tests PRIVATE
    <gmock/gmock.h> <fmt/format.h> <filesystem> <fstream> <random> <thread>)
endif()
target_include_directories(sightline_tests PRIVATE ${SIGHTLINE_EMULATOR_INCLUDES})
target_compile_definitions(sightline_tests PRIVATE SIGHTLINE_PROGRAM="${program}")
target_link_libraries(sightline_tests PRIVATE
  sightline_loop_tests sightline_test_support sightline_shared_suite sightline::onnx
  GTest::gtest_main PkgConfig::libzip PNG::PNG PkgConfig::liblzf)
if(TARGET sightline_onnxruntime)
  get_target_property(onnxruntime_headers sightline_onnxruntime SIGHTLINE_HEADERS)
  target_include_directories(sightline_tests SYSTEM PRIVATE ${onnxruntime_headers})
endif()
find_file(SIGHTLINE_ROS1_MESSAGE sensor_msgs/PointCloud2.h PATHS /usr/include NO_DEFAULT_PATH)
if(SIGHTLINE_ROS1_MESSAGE AND NOT CMAKE_CROSSCOMPILING)
  set_property(SOURCE core/ros_clouds_test.cpp PROPERTY COMPILE_DEFINITIONS SIGHTLINE_HAS_ROS1)
endif()
add_dependencies(sightline_tests sightline_cli)
gtest_discover_tests(sightline_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

add_subdirectory(docs)
add_subdirectory(kernels/cuda)
# Under qemu these would take long, and it ignores a limit on the address space.
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(soak)
  add_test(NAME AscendBuild.WithAFakeToolkit COMMAND
    ${CMAKE_CURRENT_SOURCE_DIR}/kernels/ascend/cann_build_test.sh ${CMAKE_COMMAND} ${CMAKE_CXX_COMPILER})
endif()
if(CMAKE_CXX_FLAGS MATCHES -fsanitize=thread)
  include(thread_tests.cmake)
endif()
add_subdirectory(package)
if(SIGHTLINE_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
