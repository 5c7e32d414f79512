# Each .cpp file is a program of its own, and a test when it is run without arguments from the
# repository's root.
sightline_sources(sample_sources samples)
foreach(source IN LISTS sample_sources)
  get_filename_component(sample ${source} NAME_WE)
  add_executable(${sample} ${source})
  sightline_configure_target(${sample})
  target_link_libraries(${sample} PRIVATE sightline::sightline sightline::io)
  if(SIGHTLINE_BUILD_TESTS)
    add_test(NAME sample.${sample} COMMAND ${sample} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()
