#pragma once

/// Marks a function that both the host and CUDA kernels call.
#ifdef __CUDACC__
#define HMAX_HD __host__ __device__
#else
#define HMAX_HD
#endif
