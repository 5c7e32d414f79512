# With CMAKE_UNITY_BUILD, a target's sources are joined folder by folder, which cuts a full build
# to about half. File-local names therefore have to be unique within their folder.
function(sightline_join_by_folder directory)
  get_property(targets DIRECTORY ${directory} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(joined ${target} UNITY_BUILD)
    if(NOT joined)
      continue()
    endif()
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    # Joining makes these two warn of what is fine in each file alone.
    set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS
      $<$<COMPILE_LANGUAGE:CXX>:-Wno-shadow>
      $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory} NORMALIZE)
      cmake_path(IS_PREFIX PROJECT_SOURCE_DIR ${source} ours)
      if(NOT ours OR NOT EXISTS ${source})
        continue()
      endif()
      # One kind includes itself for each instruction set; the other must not be inlined.
      file(STRINGS ${source} stands_alone REGEX "hwy/foreach_target.h|^void. operator new")
      if(NOT stands_alone)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${source} TARGET_DIRECTORY ${target}
          PROPERTIES UNITY_GROUP ${group})
      endif()
    endforeach()
  endforeach()
  get_property(children DIRECTORY ${directory} PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    sightline_join_by_folder(${child})
  endforeach()
endfunction()

if(CMAKE_UNITY_BUILD)
  sightline_join_by_folder(${PROJECT_SOURCE_DIR})
endif()
