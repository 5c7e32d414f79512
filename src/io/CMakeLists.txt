# sightline::io: cloud files, box tables and pictures.
find_package(fmt REQUIRED)
find_library(SIGHTLINE_CSV_LIBRARY csv REQUIRED)

sightline_sources(io_sources src/io)
add_library(sightline_io ${io_sources})
add_library(sightline::io ALIAS sightline_io)
sightline_configure_target(sightline_io)
target_link_libraries(sightline_io
  PUBLIC sightline::sightline
  PRIVATE fmt::fmt ${SIGHTLINE_CSV_LIBRARY})
