# sightline::onnx: a Network over ONNX Runtime. Without that, its calls say how to get it.
find_package(fmt REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/onnxruntime.cmake)

if(TARGET sightline_onnxruntime)
  sightline_sources(onnx_sources src/onnx/runtime)
else()
  sightline_sources(onnx_sources src/onnx/absent)
endif()
add_library(sightline_onnx ${onnx_sources})
add_library(sightline::onnx ALIAS sightline_onnx)
sightline_configure_target(sightline_onnx)
target_link_libraries(sightline_onnx
  PUBLIC sightline::sightline
  PRIVATE fmt::fmt $<TARGET_NAME_IF_EXISTS:sightline_onnxruntime>)
