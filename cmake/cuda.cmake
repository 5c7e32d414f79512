# Adds the CUDA back end to the library, if there is an nvcc that can build it.
sightline_sources(cuda_host_sources kernels/cuda)
file(GLOB cuda_kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/cuda/*.cu)

# Sets `variable` to the back end's sources as plain C++, over the tests' stand-in for a GPU.
function(sightline_host_run_sources variable)
  sightline_sources(stand_in test/kernels/cuda/host)
  set_source_files_properties(${cuda_kernels} PROPERTIES LANGUAGE CXX)
  set(${variable} ${cuda_host_sources} ${cuda_kernels} ${stand_in} PARENT_SCOPE)
endfunction()

# HOST is for the Python tests only: `backend: cuda` then runs on that stand-in.
if(SIGHTLINE_CUDA STREQUAL HOST)
  sightline_host_run_sources(host_run)
  target_sources(sightline PRIVATE ${host_run})
  return()
endif()

if(SIGHTLINE_CUDA)
  # JetPack and NVIDIA's installers leave nvcc off the PATH.
  find_program(nvcc_found nvcc PATHS /usr/local/cuda/bin NO_CACHE)
  if(nvcc_found AND NOT DEFINED ENV{CUDACXX})
    set(ENV{CUDACXX} ${nvcc_found})
  endif()
  include(CheckLanguage)
  check_language(CUDA)
endif()
# An older nvcc would fail in enable_language, on the architectures.
set(nvcc_version 0)
if(SIGHTLINE_CUDA AND CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
  string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" nvcc_version "${nvcc_version}")
endif()
if(nvcc_version VERSION_GREATER_EQUAL 11.8)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # sm_80 code also serves 8.6 and 8.9, but not Orin. Later GPUs compile the PTX of sm_90.
    set(CMAKE_CUDA_ARCHITECTURES 80-real 87-real 90)
  endif()
  enable_language(CUDA)
else()
  if(SIGHTLINE_CUDA AND NOT SIGHTLINE_CUDA STREQUAL AUTO)
    message(FATAL_ERROR "SIGHTLINE_CUDA needs nvcc 11.8 or later on the PATH, or named by CUDACXX")
  endif()
  target_sources(sightline PRIVATE ${PROJECT_SOURCE_DIR}/kernels/cuda/absent/cuda_backend.cpp)
  return()
endif()

find_package(CUDAToolkit REQUIRED)
add_library(sightline_cuda_kernels OBJECT
  ${cuda_kernels} ${PROJECT_SOURCE_DIR}/kernels/cuda/runtime/sorter.cu)
# Linters read these sources through the tests' host build.
set_target_properties(sightline_cuda_kernels PROPERTIES CUDA_STANDARD 17 CUDA_STANDARD_REQUIRED ON
  CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(sightline_cuda_kernels PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sightline_cuda_kernels PRIVATE fmt::fmt)
target_compile_options(sightline_cuda_kernels PRIVATE
  # The same roundings as on the host.
  --fmad=false -Xcompiler=-fno-fast-math,-ffp-contract=off
  --expt-relaxed-constexpr
  # Without these, device code that calls a host function builds, and does nothing.
  --diag-error=20011,20013,20014,20015
  $<$<BOOL:${SIGHTLINE_WARNINGS_AS_ERRORS}>:--Werror=all-warnings>)

target_sources(sightline PRIVATE ${cuda_host_sources}
  ${PROJECT_SOURCE_DIR}/kernels/cuda/runtime/stream.cpp $<TARGET_OBJECTS:sightline_cuda_kernels>)
# The static runtime loads the driver only when it is first called, so a program starts without one.
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH cuda_toolkit)
sightline_record(CUDA::cudart_static LINK CUDA::cudart_static LOOKUP
  "_sightline_find_cuda(${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR} \"${cuda_toolkit}\")")
sightline_link_dependencies(sightline CUDA::cudart_static)
set(SIGHTLINE_HAS_CUDA ON)
