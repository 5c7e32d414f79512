# sightline::sightline, the library that a perception stack embeds.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)

sightline_sources(library_sources
  src/core kernels/common kernels/cpu src/backends src/ops src/nms src/voxel src/bev src/heads src/pipeline)
add_library(sightline ${library_sources})
add_library(sightline::sightline ALIAS sightline)
sightline_configure_target(sightline)
target_include_directories(sightline PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(sightline PRIVATE
  Eigen3::Eigen fmt::fmt hwy::hwy spdlog::spdlog Threads::Threads yaml-cpp)
target_compile_definitions(sightline PRIVATE
  SIGHTLINE_VERSION="${PROJECT_VERSION}"
  # Every instruction set is built, the scalar one too, so that tests can force each. The kernels
  # need vectors of a known size, which rules out SVE; SSSE3 has no rounding instructions.
  HWY_COMPILE_ALL_ATTAINABLE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
