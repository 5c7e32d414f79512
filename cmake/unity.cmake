# Joins each target's sources into a few units, unless CMAKE_UNITY_BUILD is OFF. Headers and
# templates take most of a file's time, and a unit pays for them once. A file-local name therefore
# has to be unique within its unit. tools/clang_tidy.py reads the same units.

# The named files, and those directly in the named folders, make one unit. An optimised build
# compiles it at `level`, or with DEFAULT as it does the rest. Any other folder is a unit of its own.
macro(sightline_unit name level)
  set(level_of_${name} ${level})
  foreach(place ${ARGN})
    set(unit_of_${place} ${name})
  endforeach()
endmacro()

# Files that include themselves for each instruction set can be joined only with their like.
sightline_unit(grid_simd DEFAULT
  kernels/cpu/cover_grid.cpp
  kernels/cpu/grid_sweeps.cpp kernels/cpu/instruction_set.cpp kernels/cpu/measured_boxes.cpp
  kernels/cpu/neighbour_grid.cpp kernels/cpu/soft_sweep.cpp kernels/cpu/sort_keys.cpp)
sightline_unit(dense_simd DEFAULT
  kernels/cpu/best_slots.cpp
  kernels/cpu/center_block.cpp kernels/cpu/dense_kernels.cpp kernels/cpu/score_scan.cpp
  kernels/cpu/voxel_keys.cpp)
sightline_unit(blocks_simd DEFAULT
  kernels/cpu/iou_kernel.cpp kernels/cpu/pillar_features.cpp kernels/cpu/point_kernels.cpp)
# What a frame passes through.
sightline_unit(stages DEFAULT
  kernels/cpu src/backends src/bev src/core src/nms src/ops src/pipeline src/voxel
  src/heads/boxes src/heads/dense src/heads/geometric src/heads/obstacles
  src/steps src/steps/filter src/steps/fusion src/steps/nms src/steps/relabel)
sightline_unit(clouds DEFAULT src/io/clouds)
sightline_unit(files -O2 src/io src/io/boxes src/io/picture src/eval/box_tree.cpp src/eval/matching.cpp)
sightline_unit(kitti -O2 src/eval/kitti_precision.cpp src/io/datasets/kitti_lines.cpp)
sightline_unit(nuscenes DEFAULT
  src/io/datasets/json_cursor.cpp src/io/datasets/json_rows.cpp src/io/datasets/nuscenes_boxes.cpp
  src/io/datasets/nuscenes_tables.cpp src/eval/nuscenes_metric.cpp)
sightline_unit(ascend_emulator -O2 kernels/ascend/emulator kernels/ascend/host)
# Code that only calls the above. -Og compiles quickest of all, and still inlines small functions.
sightline_unit(batch -Og src/batch src/eval src/io/datasets)
sightline_unit(tuning -Og src/eval/tuning src/eval/curves.cpp)
sightline_unit(onnx -O1 src/onnx src/c/onnx)
sightline_unit(c_api -O1 src/c)
# The bindings are compiled for size, but on a small frame the cost of these shows.
sightline_unit(short_calls -O2
  src/python/arguments.cpp src/python/arrays.cpp src/python/bind_nms.cpp src/python/module.cpp)
# Code that runs once.
sightline_unit(config -Og src/config src/yaml src/core/logger.cpp
  src/heads/anchor src/heads/center src/heads/query src/heads/dense/keys.cpp
  src/heads/dense/planner.cpp src/heads/dense/rules.cpp src/heads/dense/tensor_list.cpp
  src/heads/geometric/kind.cpp src/heads/geometric/shape_keys.cpp src/heads/obstacles/kind.cpp
  src/heads/kinds.cpp
  src/steps/kinds.cpp src/steps/fusion/kind.cpp src/steps/nms/kind.cpp src/steps/tracker/kind.cpp)
sightline_unit(commands -Og src/cli)
sightline_unit(cuda DEFAULT kernels/cuda kernels/cuda/runtime)

# Sets `variable` to the name of the source's unit, or to nothing if it stands alone.
function(sightline_find_unit variable target source)
  set(${variable} "" PARENT_SCOPE)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE place)
  if(NOT place MATCHES "^((kernels|src|test).*)/[^/]+\\.(cpp|cu)$")
    return()
  endif()
  set(folder ${CMAKE_MATCH_1})
  get_property(options SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS)
  file(STRINGS ${source} marks REGEX "hwy/foreach_target.h|^void. operator new")
  if(DEFINED unit_of_${place})
    set(${variable} ${unit_of_${place}} PARENT_SCOPE)
  elseif(marks OR options)
    # An allocator must not be inlined, and a file's own flags are not for others.
  elseif(DEFINED unit_of_${folder})
    set(${variable} ${unit_of_${folder}} PARENT_SCOPE)
  else()
    string(MAKE_C_IDENTIFIER ${folder} name)
    set(${variable} ${name} PARENT_SCOPE)
  endif()
endfunction()

# Writes the unit's file, and adds it to the target with its members' properties.
function(sightline_add_unit target name)
  set(members ${ARGN})
  set(folder ${PROJECT_BINARY_DIR}/units/${target})
  set(unit ${folder}/${name}.cpp)
  get_property(language SOURCE ${ARGV2} TARGET_DIRECTORY ${target} PROPERTY LANGUAGE)
  if(language STREQUAL CUDA)
    set(unit ${folder}/${name}.cu)
  endif()
  set(add_to_unit SOURCE ${unit} TARGET_DIRECTORY ${target} APPEND PROPERTY)

  set(text "")
  set(before "")
  set(after "")
  if(name MATCHES "_simd$")
    # The unit includes itself for each instruction set, in place of each member doing so.
    set(text "#define HWY_TARGET_INCLUDE <${name}.cpp>\n#include <hwy/foreach_target.h>\n")
    set(before "#pragma push_macro(\"HWY_TARGET_INCLUDE\")\n")
    set(after "#pragma pop_macro(\"HWY_TARGET_INCLUDE\")\n")
    set_property(${add_to_unit} INCLUDE_DIRECTORIES ${folder})
  endif()
  foreach(source IN LISTS members)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE place)
    string(APPEND text "${before}#include \"${place}\"\n${after}")
    foreach(property COMPILE_DEFINITIONS OBJECT_DEPENDS)
      get_property(value SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY ${property})
      set_property(${add_to_unit} ${property} ${value})
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT ${unit} CONTENT "@text@" @ONLY)

  if(level_of_${name} MATCHES "^-O")
    set_property(${add_to_unit} COMPILE_OPTIONS
      $<$<CONFIG:Release,RelWithDebInfo>:${level_of_${name}}>)
  endif()
  # GCC takes an included source for a header, where this would matter.
  set_property(${add_to_unit} COMPILE_OPTIONS
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  set_property(TARGET ${target} APPEND PROPERTY SOURCES ${unit})
endfunction()

function(sightline_join_target target directory)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  set_target_properties(${target} PROPERTIES SOURCES "" UNITY_BUILD OFF)
  set(names "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory} NORMALIZE OUTPUT_VARIABLE path)
    sightline_find_unit(name ${target} ${path})
    if(name)
      list(APPEND names ${name})
      list(APPEND members_of_${name} ${path})
    else()
      set_property(TARGET ${target} APPEND PROPERTY SOURCES ${source})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES names)
  # Where two units hold one template, the linker keeps the first, which should be the fastest.
  set(slower "")
  foreach(name IN LISTS names)
    if(level_of_${name} MATCHES "^-O[1g]")
      list(APPEND slower ${name})
    endif()
  endforeach()
  list(REMOVE_ITEM names ${slower})
  foreach(name IN LISTS names slower)
    sightline_add_unit(${target} ${name} ${members_of_${name}})
  endforeach()
endfunction()

function(sightline_join_directory directory)
  get_property(targets DIRECTORY ${directory} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(joined ${target} UNITY_BUILD)
    if(target MATCHES "^nanobind")
      set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
    elseif(joined)
      sightline_join_target(${target} ${directory})
    endif()
  endforeach()
  get_property(children DIRECTORY ${directory} PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    sightline_join_directory(${child})
  endforeach()
endfunction()

sightline_join_directory(${PROJECT_SOURCE_DIR})
