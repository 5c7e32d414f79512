sightline_sources(cuda_bench_sources test/bench/cuda)

add_library(sightline_tiled_nms OBJECT EXCLUDE_FROM_ALL tiled_nms.cu)
set_target_properties(sightline_tiled_nms PROPERTIES CUDA_STANDARD 17 CUDA_STANDARD_REQUIRED ON
  POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(sightline_tiled_nms PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sightline_tiled_nms PRIVATE fmt::fmt)
target_compile_options(sightline_tiled_nms PRIVATE --expt-relaxed-constexpr
  $<$<BOOL:${SIGHTLINE_WARNINGS_AS_ERRORS}>:--Werror=all-warnings>)

add_executable(sightline_cuda_bench EXCLUDE_FROM_ALL
  ${cuda_bench_sources} $<TARGET_OBJECTS:sightline_tiled_nms>)
sightline_configure_target(sightline_cuda_bench)
target_compile_definitions(sightline_cuda_bench PRIVATE SIGHTLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(sightline_cuda_bench PRIVATE
  sightline::sightline sightline::io fmt::fmt benchmark::benchmark CUDA::cudart_static)
add_dependencies(sightline_bench sightline_cuda_bench)
