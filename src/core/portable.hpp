// Marks functions that compile for the host and, under nvcc, for the device too.
#pragma once

#ifdef __CUDACC__
#define SIGHTLINE_PORTABLE __host__ __device__ inline
#else
#define SIGHTLINE_PORTABLE inline
#endif
