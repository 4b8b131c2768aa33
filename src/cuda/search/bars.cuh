// Raising and reading the bars of a search.
#pragma once

#include "cuda/kernels/argmin.cuh"
#include "cuda/search/search_tasks.h"

namespace hmax::cuda {

__device__ inline std::uint32_t* bars_of(const SearchTask& task, Bars bars, int cell_set,
                                         const ImageMemory& image) {
  return image[bars] + std::int64_t{cell_set} * task.padded_count;
}

__device__ inline void raise_bar(std::uint32_t* bar, float score) {
  atomicMin(bar, rank_of(-score));
}

__device__ inline float height_of(std::uint32_t bar) {
  return -value_of(bar);
}

}  // namespace hmax::cuda
