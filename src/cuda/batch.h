// How one launch covers a batch of images of mixed sizes. Row y of the grid is image y. Each image
// has its own list of tasks for the launch, and each task a number of items: threads or blocks.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "core/host_device.h"

namespace hmax::cuda {

inline constexpr int kWarp = 32;

/// Tells nvcc where a pointer that was read from memory points, so that it emits global loads and
/// atomics in place of the slower generic ones.
template <class T>
HMAX_HD T* in_global(T* pointer) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

/// The kinds of device memory that an image has.
enum class Region {
  tables,   ///< Uploaded, and shared by the images of one size.
  arena,    ///< The plan's arena, then scratch. It starts undefined.
  minima,   ///< Starts with every bit set, for atomic minima.
  results,  ///< Starts as 0, and is downloaded.
};
inline constexpr int kRegions = 4;

/// An address within a region, which holds wherever a batch puts that region.
template <class T, Region kRegion>
struct At {
  std::int64_t offset_bytes = 0;
};

template <class T>
using Table = At<const T, Region::tables>;
template <class T>
using InArena = At<T, Region::arena>;
template <class T>
using InMinima = At<T, Region::minima>;
template <class T>
using InResults = At<T, Region::results>;

struct TaskList {
  std::int64_t items = 0;
  int count = 0;
  Table<std::int64_t> first_items;
  Table<std::byte> tasks;
};

/// One image of a batch, in device memory.
struct ImageMemory {
  std::byte* regions[kRegions] = {};
  Table<TaskList> lists;  ///< As Program::items.
  int list_count = 0;     ///< Other images of the batch may have more rounds.
  const std::byte* pixels = nullptr;
  bool pixels_are_bytes = false;

  template <class T, Region kRegion>
  HMAX_HD T* operator[](At<T, kRegion> at) const {
    return reinterpret_cast<T*>(in_global(regions[static_cast<int>(kRegion)]) + at.offset_bytes);
  }
  /// What a plan's slots count from.
  HMAX_HD float* arena() const { return (*this)[InArena<float>{}]; }
};

/// The one argument of every kernel.
struct Batch {
  const ImageMemory* images = nullptr;
  int list = 0;
};

struct Launch {
  Batch batch;
  int images = 0;
  std::int64_t items = 0;  ///< Of the image that has the most.
  cudaStream_t stream = nullptr;
  int shared_bytes = 0;  ///< For a kernel whose need depends on the model.
};

using Launcher = void (*)(const Launch&);

/// A kernel's launcher, and the kind of task that it reads.
template <class Task>
struct Kernel {
  Launcher launch;
};

}  // namespace hmax::cuda
