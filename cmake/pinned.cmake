# The versions that SIGHTLINE_FETCH_DEPENDENCIES downloads: those of Debian 12, from their makers.
#
# Their own CMake files are not run, since they would put options, flags, targets and install rules
# into a parent project. The few sources that Sightline calls are compiled here instead.

# Sets `source`, in the caller, to the unpacked archive.
function(sightline_download name url sha256 licence)
  if(POLICY CMP0135)
    cmake_policy(SET CMP0135 NEW)
  endif()
  include(FetchContent)
  message(STATUS "Sightline uses its pinned ${name}: ${url}")
  FetchContent_Declare(sightline_${name} URL ${url} URL_HASH SHA256=${sha256} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(sightline_${name})
  set(source ${sightline_${name}_SOURCE_DIR})
  if(SIGHTLINE_INSTALL)
    install(FILES ${source}/${licence} DESTINATION ${SIGHTLINE_LICENCE_DESTINATION}
            RENAME LICENSE.${name} COMPONENT Runtime)
  endif()
  set(source ${source} PARENT_SCOPE)
endfunction()

# Makes `target` from a folder of headers and, if there are SOURCES, an archive called `name`.
function(sightline_bundle target name headers)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "SOURCES;DEFINITIONS")
  sightline_stand_in(${target})
  target_include_directories(${target} INTERFACE ${headers})
  target_compile_definitions(${target} INTERFACE ${arg_DEFINITIONS})
  if(NOT arg_SOURCES)
    return()
  endif()
  set(archive sightline_bundled_${name})
  add_library(${archive} STATIC EXCLUDE_FROM_ALL ${arg_SOURCES})
  set_target_properties(${archive} PROPERTIES EXPORT_NAME bundled_${name} CXX_STANDARD 17
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${archive} PRIVATE ${headers})
  target_compile_definitions(${archive} PRIVATE ${arg_DEFINITIONS})
  target_compile_options(${archive} PRIVATE -w -ffp-contract=off)
  target_link_libraries(${target} INTERFACE ${archive})
  sightline_record(${target} LINK sightline::bundled_${name} ARCHIVE ${archive})
endfunction()

function(sightline_fetch_eigen target)
  sightline_download(eigen https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.bz2
    b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626 COPYING.MPL2)
  sightline_bundle(${target} eigen ${source})
endfunction()

function(sightline_fetch_fmt target)
  sightline_download(fmt https://github.com/fmtlib/fmt/archive/refs/tags/9.1.0.tar.gz
    5dea48d1fcddc3ec571ce2058e13910a0d4a6bab4cc09a809d8b1dd1c88ae6f2 LICENSE.rst)
  sightline_bundle(${target} fmt ${source}/include SOURCES ${source}/src/format.cc)
endfunction()

function(sightline_fetch_hwy target)
  sightline_download(hwy https://github.com/google/highway/archive/refs/tags/1.0.3.tar.gz
    566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e LICENSE)
  sightline_bundle(${target} hwy ${source} DEFINITIONS HWY_STATIC_DEFINE
    SOURCES ${source}/hwy/per_target.cc ${source}/hwy/targets.cc)
endfunction()

function(sightline_fetch_spdlog target)
  sightline_download(spdlog https://github.com/gabime/spdlog/archive/refs/tags/v1.10.0.tar.gz
    697f91700237dbae2326b90469be32b876b2b44888302afbc7aceb68bcfe8224 LICENSE)
  sightline_bundle(${target} spdlog ${source}/include DEFINITIONS SPDLOG_FMT_EXTERNAL)
  target_link_libraries(${target} INTERFACE fmt::fmt Threads::Threads)
endfunction()

function(sightline_fetch_yaml target)
  sightline_download(yaml https://github.com/jbeder/yaml-cpp/archive/refs/tags/yaml-cpp-0.7.0.tar.gz
    43e6a9fcb146ad871515f0d0873947e5d497a1c9c60c58cb102a97b47208b7c3 LICENSE)
  file(GLOB sources ${source}/src/*.cpp)
  sightline_bundle(${target} yaml ${source}/include SOURCES ${sources})
endfunction()

function(sightline_fetch_json target)
  sightline_download(json https://github.com/nlohmann/json/archive/refs/tags/v3.11.2.tar.gz
    d69f9deb6a75e2580465c6c4c5111b89c4dc2fa94e3a85fcd2ffcd9a143d9273 LICENSE.MIT)
  sightline_bundle(${target} json ${source}/include)
endfunction()

function(sightline_fetch_cli11 target)
  sightline_download(cli11 https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.1.2.tar.gz
    26291377e892ba0e5b4972cdfd4a2ab3bf53af8dac1f4ea8fe0d1376b625c8cb LICENSE)
  sightline_bundle(${target} cli11 ${source}/include)
endfunction()

# It is C, which the caller enables: a function cannot.
function(sightline_fetch_csv target)
  sightline_download(csv
    https://downloads.sourceforge.net/project/libcsv/libcsv/libcsv-3.0.3/libcsv-3.0.3.tar.gz
    d9c0431cb803ceb9896ce74f683e6e5a0954e96ae1d9e4028d6e0f967bebd7e4 COPYING.LESSER)
  sightline_bundle(${target} csv ${source} SOURCES ${source}/libcsv.c)
endfunction()

function(sightline_fetch_lzf target)
  sightline_download(lzf https://dist.schmorp.de/liblzf/liblzf-3.6.tar.gz
    9c5de01f7b9ccae40c3f619d26a7abec9986c06c36d260c179cedd04b89fb46a LICENSE)
  # The maker's header has no extern "C".
  set_source_files_properties(${source}/lzf_d.c PROPERTIES LANGUAGE CXX)
  sightline_bundle(${target} lzf ${source} SOURCES ${source}/lzf_d.c)
endfunction()

function(sightline_fetch_stb target)
  sightline_download(stb
    https://github.com/nothings/stb/archive/8b5f1f37b5b75829fc72d38e7b5d4bcbf8a26d55.tar.gz
    c47cf5abe21e1d620afccd159c23fe71dfa86eb270015a7646a4f79e9bfd5503 LICENSE)
  sightline_bundle(${target} stb ${source})
endfunction()

# Sets the global `property` to the font's file.
function(sightline_fetch_font property)
  sightline_download(font
    https://github.com/dejavu-fonts/dejavu-fonts/releases/download/version_2_37/dejavu-fonts-ttf-2.37.tar.bz2
    fa9ca4d13871dd122f61258a80d01751d603b4d3ee14095d65453b4e846e17d7 LICENSE)
  set_property(GLOBAL PROPERTY ${property} ${source}/ttf/DejaVuSans.ttf)
endfunction()
