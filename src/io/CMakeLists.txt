# sightline::io: cloud files, box tables, tensor files and pictures.
find_package(fmt REQUIRED)
find_library(SIGHTLINE_CSV_LIBRARY csv REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(PNG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(liblzf REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
set(font_folders /usr/share/fonts/truetype/dejavu /usr/share/fonts/dejavu-sans-fonts
    /usr/share/fonts/TTF)
find_file(SIGHTLINE_FONT DejaVuSans.ttf PATHS ${font_folders} REQUIRED NO_CMAKE_FIND_ROOT_PATH
          DOC "The TrueType font that is embedded for pictures")

sightline_sources(io_sources src/io src/io/picture)
add_library(sightline_io ${io_sources})
add_library(sightline::io ALIAS sightline_io)
sightline_configure_target(sightline_io)
target_link_libraries(sightline_io
  PUBLIC sightline::sightline
  PRIVATE fmt::fmt ${SIGHTLINE_CSV_LIBRARY} PNG::PNG PkgConfig::libzip PkgConfig::stb PkgConfig::liblzf)
target_link_libraries(sightline_io PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(picture/font.cpp PROPERTIES
  COMPILE_DEFINITIONS SIGHTLINE_FONT="${SIGHTLINE_FONT}" OBJECT_DEPENDS ${SIGHTLINE_FONT})
