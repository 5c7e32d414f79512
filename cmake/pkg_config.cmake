# sightline.pc and sightline-onnx.pc, for programs that a C compiler links. They find the install
# from their own place. A static library's dependencies are in Libs, as there is no other way to link.

# Sets `variable` to the flag by which a program finds the libraries in `folder` when it starts.
function(sightline_rpath_flag variable folder)
  set(${variable} "" PARENT_SCOPE)
  if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES
     AND NOT CMAKE_SKIP_RPATH AND NOT CMAKE_SKIP_INSTALL_RPATH)
    set(${variable} "-Wl,-rpath,${folder}" PARENT_SCOPE)
  endif()
endfunction()

# Appends to `flags` what links each item, be it a target, a file or a name, and all that it needs.
function(sightline_add_link_flags)
  foreach(item IN LISTS ARGN)
    string(REGEX REPLACE "^\\$<(BUILD_INTERFACE|LINK_ONLY):(.*)>$" "\\2" item "${item}")
    if(TARGET "${item}")
      get_target_property(type ${item} TYPE)
      get_target_property(imported ${item} IMPORTED)
      set(needs "")
      if(type MATCHES "INTERFACE|OBJECT")
        # It has no file of its own.
      elseif(imported)
        get_property(needs TARGET ${item} PROPERTY LOCATION)
      elseif(item MATCHES "^sightline_bundled_")
        list(APPEND flags "-L\${libdir}/sightline" -l${item})
      else()
        list(APPEND flags "-l$<TARGET_LINKER_FILE_BASE_NAME:${item}>")
      endif()
      get_property(further TARGET ${item} PROPERTY INTERFACE_LINK_LIBRARIES)
      sightline_add_link_flags(${needs} ${further})
    elseif(item MATCHES "^(/.*)/lib([^/]+)\\.(a|so)(\\.[0-9.]+)?$")
      if(CMAKE_MATCH_1 IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
        list(APPEND flags -l${CMAKE_MATCH_2})
      elseif(CMAKE_MATCH_3 STREQUAL "a")
        # With -L, a toolkit's folder would also be searched for all the others.
        list(APPEND flags ${item})
      else()
        sightline_rpath_flag(rpath ${CMAKE_MATCH_1})
        list(APPEND flags -L${CMAKE_MATCH_1} ${rpath} -l${CMAKE_MATCH_2})
      endif()
    elseif(item MATCHES "^[-/]")
      list(APPEND flags ${item})
    elseif(item MATCHES "^[A-Za-z0-9_+]+$")
      list(APPEND flags -l${item})
    endif()
  endforeach()
  set(flags ${flags} PARENT_SCOPE)
endfunction()

function(sightline_install_pc name description requires)
  # An archive must come after all that call it, so the last of equal flags stays.
  set(flags ${ARGN})
  list(REVERSE flags)
  list(REMOVE_DUPLICATES flags)
  list(REVERSE flags)
  list(JOIN flags " " flags)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
             BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR} OUTPUT_VARIABLE headers)
  set(file ${package_files}/$<CONFIG>/${name}.pc)
  file(GENERATE OUTPUT ${file} CONTENT "libdir=\${pcfiledir}/..
includedir=\${libdir}/${headers}

Name: ${name}
Description: ${description}
Version: ${PROJECT_VERSION}
Requires: ${requires}
Cflags: -I\${includedir}
Libs: -L\${libdir} ${flags}
")
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT Development)
endfunction()

function(sightline_install_pc_files)
  set(flags "-l$<TARGET_LINKER_FILE_BASE_NAME:sightline>")
  set(onnx_flags "-l$<TARGET_LINKER_FILE_BASE_NAME:sightline_onnx>")
  if(BUILD_SHARED_LIBS)
    sightline_rpath_flag(rpath "\${libdir}")
    list(APPEND flags ${rpath})
  else()
    get_target_property(dependencies sightline LINK_LIBRARIES)
    set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
    list(FILTER cxx_runtime EXCLUDE REGEX "^(c|gcc.*)$")
    sightline_add_link_flags(${dependencies} ${cxx_runtime})

    # ONNX Runtime is loaded at run time, along the program's RUNPATH.
    set(rpath "")
    if(bundles_onnxruntime)
      sightline_rpath_flag(rpath "\${libdir}/sightline")
    elseif(TARGET sightline_onnxruntime)
      cmake_path(GET onnxruntime PARENT_PATH folder)
      sightline_rpath_flag(rpath ${folder})
    endif()
    list(APPEND onnx_flags -l${CMAKE_DL_LIBS} ${rpath})
  endif()
  sightline_install_pc(sightline "${PROJECT_DESCRIPTION}" "" ${flags})
  sightline_install_pc(sightline-onnx "Sightline's network over ONNX Runtime"
                       "sightline = ${PROJECT_VERSION}" ${onnx_flags})
endfunction()

sightline_install_pc_files()
