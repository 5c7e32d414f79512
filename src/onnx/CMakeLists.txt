# sightline::onnx: a Network over ONNX Runtime, which it loads at run time.
include(${PROJECT_SOURCE_DIR}/cmake/onnxruntime.cmake)

sightline_sources(onnx_sources src/onnx src/c/onnx)
sightline_add_library(sightline_onnx onnx ${onnx_sources})
target_link_libraries(sightline_onnx PUBLIC sightline::sightline)
target_link_libraries(sightline_onnx PRIVATE ${CMAKE_DL_LIBS})
sightline_link_dependencies(sightline_onnx fmt::fmt)
if(TARGET sightline_onnxruntime)
  # No symbol of it is used. Linking it puts its folder into the RUNPATH, where dlopen looks.
  sightline_link_dependencies(sightline_onnx sightline_onnxruntime)
endif()
