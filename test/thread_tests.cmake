# sightline_thread_tests, for ThreadSanitizer: every test file whose text shows that it starts
# threads, so that a new one joins by itself.
set(starts_threads
  "cpu_context\\(|std::thread|std::async|ThreadPool [a-z]|[.]threads = |--threads|threads: [2-9]")
set(thread_sources)
foreach(source IN LISTS test_sources emulator_tests shared_suite)
  file(STRINGS ${source} found REGEX "${starts_threads}" LIMIT_COUNT 1)
  if(NOT found STREQUAL "" OR NOT source MATCHES "_test\\.cpp$")
    list(APPEND thread_sources ${source})
  endif()
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${test_sources} ${emulator_tests} ${shared_suite})

add_executable(sightline_thread_tests EXCLUDE_FROM_ALL ${thread_sources})
foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS CXX_EXTENSIONS
                 INCLUDE_DIRECTORIES LINK_LIBRARIES)
  get_property(value TARGET sightline_tests PROPERTY ${property})
  list(REMOVE_ITEM value sightline_shared_suite)
  set_property(TARGET sightline_thread_tests PROPERTY ${property} ${value})
endforeach()
add_dependencies(sightline_thread_tests sightline_cli)
gtest_discover_tests(sightline_thread_tests TEST_PREFIX threads. DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60)
add_test(NAME threads.Soak COMMAND sightline_soak --frames 1000 --threads 3)
