// How a kernel is launched over a batch, and how its threads and blocks find their items.
#pragma once

#include <algorithm>
#include <limits>

#include "core/extent.h"
#include "cuda/kernels/hardware.cuh"
#include "cuda/runtime.h"

namespace hmax::cuda {

template <class Task>
struct Work {
  const ImageMemory* image = nullptr;
  const Task* task = nullptr;  ///< Null past the image's last item.
  std::int64_t item = 0;       ///< Within the task.
};

template <class Task>
__device__ Work<Task> find_work(Batch batch, std::int64_t item) {
  const ImageMemory& image = batch.images[blockIdx.y];
  if (batch.list >= image.list_count) return {};
  const TaskList& list = image[image.lists][batch.list];
  if (item >= list.items) return {};
  const std::int64_t* first_items = image[list.first_items];
  int low = 0;
  for (int high = list.count; high - low > 1;) {
    const int middle = (low + high) / 2;
    (first_items[middle] <= item ? low : high) = middle;
  }
  return {&image, reinterpret_cast<const Task*>(image[list.tasks]) + low, item - first_items[low]};
}

/// Launches a kernel whose items are blocks.
inline void launch_blocks(void (*kernel)(Batch), int threads, int shared_bytes,
                          const Launch& launch) {
  const auto blocks = std::min<std::int64_t>(launch.items, std::numeric_limits<unsigned>::max());
  enqueue(kernel, dim3(static_cast<unsigned>(blocks), launch.images), threads, shared_bytes,
          launch.stream, launch.batch);
  check(cudaGetLastError(), "starting a kernel");
}

inline constexpr int kItemThreads = 256;

template <class Task>
using Perform = void (*)(const Task&, std::int64_t item, const ImageMemory&);

template <class Task, Perform<Task> kPerform>
__global__ void __launch_bounds__(kItemThreads, 2) for_each_item(Batch batch) {
  const auto work = find_work<Task>(batch, std::int64_t{blockIdx.x} * kItemThreads + threadIdx.x);
  if (work.task != nullptr) kPerform(*work.task, work.item, *work.image);
}

/// Launches a kernel whose items are threads, in blocks of kItemThreads.
inline void launch_items(void (*kernel)(Batch), const Launch& launch) {
  Launch blocks = launch;
  blocks.items = divide_up<std::int64_t>(launch.items, kItemThreads);
  launch_blocks(kernel, kItemThreads, 0, blocks);
}

/// If every task has whole warps of items, `kPerform` may use operations of the whole warp.
template <class Task, Perform<Task> kPerform>
void launch_threads(const Launch& launch) {
  launch_items(for_each_item<Task, kPerform>, launch);
}

__device__ inline int own_thread() {
  return static_cast<int>(threadIdx.x);
}
__device__ inline int own_lane() {
  return own_thread() % kWarp;
}
__device__ inline int own_warp() {
  return own_thread() / kWarp;
}

/// Where item `index` lies in rows of `width`.
__device__ inline Offset2 place_of(std::int64_t index, int width) {
  return {static_cast<int>(index / width), static_cast<int>(index % width)};
}

}  // namespace hmax::cuda
