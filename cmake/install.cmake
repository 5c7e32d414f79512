# The install rules. Runtime is what a program needs to run, and Development what it needs to build.
include(CMakePackageConfigHelpers)
set(SIGHTLINE_BUNDLED_DESTINATION ${CMAKE_INSTALL_LIBDIR}/sightline)
set(package_destination ${CMAKE_INSTALL_LIBDIR}/cmake/sightline)
set(package_files ${PROJECT_BINARY_DIR}/package)

# Lets `target`, installed in `folder`, find our libraries wherever the prefix is moved, and any
# others where the build found them.
function(sightline_set_rpath target folder)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${folder}
             OUTPUT_VARIABLE libraries)
  if(BUILD_SHARED_LIBS)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${libraries})
  endif()
  if(bundles_onnxruntime)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${libraries}/sightline)
  endif()
  if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endfunction()

function(sightline_install_component component library)
  set(lookups "")
  if(BUILD_SHARED_LIBS)
    sightline_set_rpath(${library} ${CMAKE_INSTALL_FULL_LIBDIR})
  else()
    get_target_property(dependencies ${library} SIGHTLINE_DEPENDENCIES)
    foreach(dependency IN LISTS dependencies)
      get_property(lookup GLOBAL PROPERTY SIGHTLINE_LOOKUP_${dependency})
      get_property(archive GLOBAL PROPERTY SIGHTLINE_ARCHIVE_${dependency})
      if(dependency IN_LIST installed_dependencies)
        continue()
      elseif(archive)
        install(TARGETS ${archive} EXPORT sightline-${component}-targets
                ARCHIVE DESTINATION ${SIGHTLINE_BUNDLED_DESTINATION} COMPONENT Development)
      elseif(lookup)
        string(APPEND lookups "${lookup}\n")
      endif()
    endforeach()
    if(component STREQUAL core)
      set(installed_dependencies ${dependencies} PARENT_SCOPE)
    endif()
  endif()
  install(TARGETS ${library} EXPORT sightline-${component}-targets
          LIBRARY COMPONENT Runtime NAMELINK_COMPONENT Development
          ARCHIVE COMPONENT Development
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT sightline-${component}-targets NAMESPACE sightline::
          DESTINATION ${package_destination} COMPONENT Development)
  set(lookup_file ${package_files}/sightline-${component}-dependencies.cmake)
  file(WRITE ${lookup_file} "${lookups}")
  install(FILES ${lookup_file} DESTINATION ${package_destination} COMPONENT Development)
endfunction()

# An ONNX Runtime inside the checkout goes with the install, which must outlive the checkout.
set(bundles_onnxruntime OFF)
if(TARGET sightline_onnxruntime)
  get_target_property(onnxruntime sightline_onnxruntime IMPORTED_LOCATION)
  file(REAL_PATH ${PROJECT_SOURCE_DIR}/build-onnxruntime/lib fetched)
  cmake_path(IS_PREFIX fetched ${onnxruntime} bundles_onnxruntime)
  if(bundles_onnxruntime)
    file(GLOB onnxruntime_files ${fetched}/libonnxruntime.so*)
    install(FILES ${onnxruntime_files} DESTINATION ${SIGHTLINE_BUNDLED_DESTINATION}
            COMPONENT Runtime)
    install(DIRECTORY ${fetched}/../licenses/ DESTINATION ${SIGHTLINE_LICENCE_DESTINATION}/onnxruntime
            COMPONENT Runtime OPTIONAL)
  endif()
endif()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/configs/ DESTINATION ${SIGHTLINE_CONFIGS_DESTINATION}
        COMPONENT Runtime FILES_MATCHING PATTERN *.yaml)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${SIGHTLINE_LICENCE_DESTINATION}
        COMPONENT Runtime)
if(TARGET sightline_cli)
  sightline_set_rpath(sightline_cli ${CMAKE_INSTALL_FULL_BINDIR})
  install(TARGETS sightline_cli COMPONENT Runtime)
endif()

sightline_install_component(core sightline)
sightline_install_component(onnx sightline_onnx)
set(SIGHTLINE_COMPONENTS onnx)
foreach(component io ascend_emulator)
  if(TARGET sightline_${component})
    sightline_install_component(${component} sightline_${component})
    list(APPEND SIGHTLINE_COMPONENTS ${component})
  endif()
endforeach()
list(SORT SIGHTLINE_COMPONENTS)
list(JOIN SIGHTLINE_COMPONENTS ", " SIGHTLINE_COMPONENT_NAMES)
set(headers_left_out "")
if(NOT TARGET sightline_io)
  set(headers_left_out PATTERN io EXCLUDE)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/sightline TYPE INCLUDE COMPONENT Development
        ${headers_left_out})

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/sightline-config.cmake.in
  ${package_files}/sightline-config.cmake INSTALL_DESTINATION ${package_destination}
  PATH_VARS SIGHTLINE_CONFIGS_DESTINATION SIGHTLINE_BUNDLED_DESTINATION
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${package_files}/sightline-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ${package_files}/sightline-config.cmake ${package_files}/sightline-config-version.cmake
        DESTINATION ${package_destination} COMPONENT Development)
include(${CMAKE_CURRENT_LIST_DIR}/pkg_config.cmake)
