# What the soak and the out-of-memory tests share.
add_library(sightline_soak_parts OBJECT EXCLUDE_FROM_ALL
  heap.cpp stand_in_network.cpp workloads.cpp ../support/head_frames.cpp)
sightline_configure_test(sightline_soak_parts)

# A sanitizer keeps malloc to itself, so under one they count through its hooks, and fail only
# operator new.
add_library(sightline_heap_malloc OBJECT EXCLUDE_FROM_ALL heap_malloc.cpp)
sightline_configure_test(sightline_heap_malloc)
add_library(sightline_heap_sanitized OBJECT EXCLUDE_FROM_ALL
  heap_sanitized.cpp ../support/allocations.cpp)
sightline_configure_target(sightline_heap_sanitized)
set(parts sightline_soak_parts sightline_heap_malloc)
if(CMAKE_CXX_FLAGS MATCHES -fsanitize=)
  set(parts sightline_soak_parts sightline_heap_sanitized)
endif()

add_executable(sightline_soak EXCLUDE_FROM_ALL main.cpp driver.cpp starvation.cpp)
sightline_configure_test(sightline_soak)
target_link_libraries(sightline_soak PRIVATE ${parts})

add_executable(sightline_memory_tests EXCLUDE_FROM_ALL
  sweep.cpp out_of_memory_test.cpp out_of_memory_io_test.cpp out_of_memory_c_test.cpp)
sightline_configure_test(sightline_memory_tests)
target_link_libraries(sightline_memory_tests PRIVATE
  ${parts} GTest::gtest_main PkgConfig::libzip PkgConfig::liblzf)
gtest_discover_tests(sightline_memory_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
add_dependencies(sightline_tests sightline_soak sightline_memory_tests)

set(short_soak sightline_soak --frames 1000 --threads 2)
add_test(NAME Soak.PassesAShortRun COMMAND ${short_soak})
foreach(fault allocation leak stale)
  add_test(NAME Soak.Finds.${fault} COMMAND ${short_soak} --inject ${fault})
endforeach()
set_tests_properties(Soak.Finds.allocation PROPERTIES PASS_REGULAR_EXPRESSION "FAILED +warm frames")
set_tests_properties(Soak.Finds.leak PROPERTIES PASS_REGULAR_EXPRESSION "FAILED +live heap")
set_tests_properties(Soak.Finds.stale PROPERTIES PASS_REGULAR_EXPRESSION "FAILED +results")
