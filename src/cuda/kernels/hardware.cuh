// The three things that only nvcc can compile. The tests' emulator defines them for the CPU.
#pragma once

#include <cuda_runtime.h>

#include "cuda/batch.h"

#ifdef __CUDACC__
namespace hmax::cuda {

inline void enqueue(void (*kernel)(Batch), dim3 grid, int threads, int shared_bytes,
                    cudaStream_t stream, Batch batch) {
  kernel<<<grid, threads, shared_bytes, stream>>>(batch);
}

template <class T>
__device__ T& shared_memory() {
  extern __shared__ uint4 memory[];
  return *reinterpret_cast<T*>(memory);
}

/// For the whole warp, sums[i][j] += a[i] b[j]: 16 x 16 by 16 x 8 halves, summed in float32.
/// Lane 4 g + t holds, as pairs of neighbouring columns of a and sums or rows of b,
///   a     (g, 2t), (g + 8, 2t), (g, 2t + 8), (g + 8, 2t + 8)
///   b     (2t, g), (2t + 8, g)
///   sums  (g, 2t), (g + 8, 2t)
template <int kRows, int kColumns>
__device__ __forceinline__ void multiply_add(float (&sums)[kRows][kColumns][4],
                                             const uint4 (&a)[kRows], const uint2* b) {
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
#pragma unroll
    for (int j = 0; j < kColumns; ++j) {
      float(&c)[4] = sums[i][j];
#if __CUDA_ARCH__ >= 800
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(a[i].x), "r"(a[i].y), "r"(a[i].z), "r"(a[i].w), "r"(b[j].x), "r"(b[j].y));
#else
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};\n"
          "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(a[i].x), "r"(a[i].y), "r"(a[i].z), "r"(a[i].w), "r"(b[j].x), "r"(b[j].y));
#endif
    }
  }
}

}  // namespace hmax::cuda
#endif
