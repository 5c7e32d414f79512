# Adds the C API to the library, with the text of each shipped config.
sightline_sources(c_sources src/c)
target_sources(sightline PRIVATE ${c_sources})

file(GLOB config_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${config_files})
set(config_rows "")
foreach(config_file IN LISTS config_files)
  cmake_path(GET config_file STEM config_name)
  file(READ ${config_file} config_text)
  string(APPEND config_rows "{\"${config_name}\", R\"yaml(${config_text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/shipped_configs.inc CONTENT "@config_rows@" @ONLY)
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/c/config_source.cpp PROPERTY COMPILE_DEFINITIONS
  SIGHTLINE_SHIPPED_CONFIGS="${PROJECT_BINARY_DIR}/shipped_configs.inc")
