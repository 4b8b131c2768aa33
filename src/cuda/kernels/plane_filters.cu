// Folded filters, stored or pooled as they are made.
//
// Every product here is an explicit `fma` or stands alone. Left to itself, nvcc would fuse the sums
// of some of a thread's rows and not of others. Equal windows would then differ in their last bits,
// and the search could not drop them.
#include "cuda/kernels/work.cuh"
#include "cuda/plane_tasks.h"

namespace hmax::cuda {
namespace {

constexpr int kPatchThreads = kPatchWidth * kPatchHeight / kPlaneRows;

/// A thread's windows.
struct Column {
  const float* corner;
  int pitch;
  int lanes;
  int windows;
  Extent2 shape;
};

/// Two pixels of a row that mirror each other.
struct Pair {
  float sum;
  float difference;
  float energy;  ///< Twice their squares.
};

struct Sums {
  float parts[kPlaneRows][4];
  float energies[kPlaneRows];
};

__device__ unsigned least(unsigned a, unsigned b) {
  return a < b ? a : b;
}

/// Walks down the top half of each pair of columns, and up the bottom half. So a pixel is loaded
/// and folded across once for all the thread's windows.
template <int kEvenParts, bool kEnergy>
__device__ __forceinline__ void sweep(const Column& column, const Sweep& how, const float4* weights,
                                      Sums& sums) {
  const float turn = how.turn;
  const auto [height, width] = column.shape;
  // Windows past the last one are dropped, and must not read below the band.
  const unsigned pitch = column.pitch;
  const unsigned last_row = (height + column.windows - 2) * pitch;
  const float* left = column.corner + how.channel;
  const float* right = left + (width - 1) * column.lanes;
  for (; left <= right; left += column.lanes, right -= column.lanes) {
    const auto take = [&](unsigned row) {
      const float sum = left[row] + right[row];
      const float difference = left[row] - right[row];
      return Pair{sum, difference, std::fma(sum, sum, difference * difference)};
    };
    unsigned top = 0;
    unsigned bottom = (height - 1) * pitch;
    Pair tops[kPlaneRows];
    Pair bottoms[kPlaneRows];
#pragma unroll
    for (int i = 1; i < kPlaneRows; ++i, top = least(top + pitch, last_row)) {
      tops[i] = take(top);
      bottoms[i - 1] = take(least(bottom + i * pitch, last_row));
    }
    // A middle row or column meets itself.
    const float column_share = left == right ? 0.25F : 0.5F;
#pragma unroll 4
    for (int y = 0; 2 * y < height; ++y, top = least(top + pitch, last_row), bottom -= pitch) {
#pragma unroll
      for (int i = 1; i < kPlaneRows; ++i) {
        tops[i - 1] = tops[i];
        bottoms[kPlaneRows - i] = bottoms[kPlaneRows - i - 1];
      }
      tops[kPlaneRows - 1] = take(top);
      bottoms[0] = take(bottom);
      const float4 weight = *weights++;
      const float share = 2 * y + 1 == height ? column_share / 2 : column_share;
#pragma unroll
      for (int i = 0; i < kPlaneRows; ++i) {
        const float even = std::fma(turn, bottoms[i].sum, tops[i].sum);
        const float odd = std::fma(-turn, bottoms[i].difference, tops[i].difference);
        float(&parts)[4] = sums.parts[i];
        parts[0] = std::fma(weight.x, even, parts[0]);
        parts[1] = std::fma(weight.y, even, parts[1]);
        parts[2] = std::fma(weight.z, kEvenParts == 3 ? even : odd, parts[2]);
        parts[3] = std::fma(weight.w, odd, parts[3]);
        if (kEnergy)
          sums.energies[i] = std::fma(share, tops[i].energy + bottoms[i].energy, sums.energies[i]);
      }
    }
  }
}

template <bool kEnergy>
__device__ __forceinline__ void sum_parts(const Column& column, const Sweep& how,
                                          const float4* weights, Sums& sums) {
#pragma unroll
  for (int i = 0; i < kPlaneRows * 4; ++i) sums.parts[i / 4][i % 4] = 0;
  if (how.even_parts == 3) {
    sweep<3, kEnergy>(column, how, weights, sums);
  } else {
    sweep<2, kEnergy>(column, how, weights, sums);
  }
}

/// Writes the responses of the windows from `at` down to `cells`, `cell_pitch` floats apart.
/// Returns how many windows there are.
__device__ __forceinline__ int respond(const PlaneTask& task, Offset2 at, float* cells,
                                       std::int64_t cell_pitch, const ImageMemory& image) {
  const Filters& filters = *task.filter.filters;
  const Folds folds = task.folds;
  const Interval rows = intersect(Interval{0, kPlaneRows} + at.y, {0, task.filter.extent.height});
  const int lanes = lanes_of(filters.shape.depth);
  const Column column{image.arena() + task.filter.window(at, lanes), task.filter.pitch, lanes,
                      rows.size(), filters.shape.plane()};
  const auto update = [&](int member, auto value_of) {
    float* value = cells + in_global(filters.channels)[member];
#pragma unroll
    for (int i = 0; i < kPlaneRows; ++i) {
      if (i < column.windows) value[i * cell_pitch] = value_of(i, value[i * cell_pitch]);
    }
  };

  const int count = filters.count;
#pragma unroll 1
  for (int m = 0; m < count; ++m) update(m, [](int, const float&) { return 0.0F; });
  const int taps = divide_up(column.shape.height, 2) * divide_up(column.shape.width, 2);
  Sums sums{};
  for (int s = 0; s < folds.sweep_count; ++s) {
    const Sweep how = in_global(folds.sweeps)[s];
    const float4* weights = in_global(folds.weights) + std::int64_t{s} * taps;
    how.adds_energy ? sum_parts<true>(column, how, weights, sums)
                    : sum_parts<false>(column, how, weights, sums);
    for (int u = how.uses.begin; u < how.uses.end; ++u) {
      const PartUse use = in_global(folds.uses)[u];
      update(use.member, [&](int i, float dot) {
        const float(&parts)[4] = sums.parts[i];
        dot = std::fma(use.signs.y, parts[1], std::fma(use.signs.x, parts[0], dot));
        return std::fma(use.signs.w, parts[3], std::fma(use.signs.z, parts[2], dot));
      });
    }
  }

  const Response response = filters.response;
  float scales[kPlaneRows];
#pragma unroll
  for (int i = 0; i < kPlaneRows; ++i) scales[i] = response.from_dot(1.0F, sums.energies[i]);
  for (int m = 0; m < count; ++m)
    update(m, [&](int i, float dot) { return response.rectify(dot) * scales[i]; });
  return column.windows;
}

__global__ void __launch_bounds__(kItemThreads, 1) filter_plane(Batch batch) {
  const auto work =
      find_work<PlaneTask>(batch, std::int64_t{blockIdx.x} * kItemThreads + own_thread());
  if (work.task == nullptr) return;
  const PlaneTask& task = *work.task;
  const ImageMemory& image = *work.image;
  const FilterTask& filter = task.filter;
  const Offset2 place = place_of(work.item, filter.extent.width);
  const Offset2 at{place.y * kPlaneRows, place.x};
  respond(task, at,
          image.arena() + filter.output + std::int64_t{filter.units.at(at)} * filter.lanes,
          std::int64_t{filter.units.pitch} * filter.lanes, image);
}

/// No response is negative, so their bits are in the order of their values. A window that crosses
/// the patch's edge is merged in parts, which a maximum allows.
__device__ void pool_patch(const PoolReader& reader, Offset2 patch, Window2 windows,
                           const float* cells, const ImageMemory& image) {
  const int depth = reader.target.extent.depth;
  const int lanes = patch_lanes(depth);
  const Window2 units{image[reader.rows.units][patch.y], image[reader.columns.units][patch.x]};
  const int across = units.columns.size();
  const DeviceView<float> target = reader.target.in<Device>(image.arena());
  for (int i = own_thread(); i < units.rows.size() * across * depth; i += kPatchThreads) {
    const Offset3 unit{i % depth, units.rows.begin + i / depth / across,
                       units.columns.begin + i / depth % across};
    const Window2 covered{image[reader.rows.windows][unit.y],
                          image[reader.columns.windows][unit.x]};
    const Window2 part = intersect(covered, windows) - windows.origin();
    unsigned greatest = 0;
    for (int y = part.rows.begin; y < part.rows.end; ++y) {
      const float* row = cells + y * kPatchWidth * lanes + unit.d;
      for (int x = part.columns.begin; x < part.columns.end; ++x) {
        const unsigned bits = __float_as_uint(row[x * lanes]);
        greatest = bits > greatest ? bits : greatest;
      }
    }
    if (greatest != 0) atomicMax(reinterpret_cast<unsigned*>(&target[unit]), greatest);
  }
}

__global__ void __launch_bounds__(kPatchThreads, 3) filter_and_pool(Batch batch) {
  const auto work = find_work<PooledPlaneTask>(batch, blockIdx.x);
  if (work.task == nullptr) return;
  const PooledPlaneTask& task = *work.task;
  const ImageMemory& image = *work.image;
  const Extent2 extent = task.plane.filter.extent;
  const Offset2 patch = place_of(work.item, divide_up(extent.width, kPatchWidth));
  const Window2 windows = intersect(
      Window2::at({patch.y * kPatchHeight, patch.x * kPatchWidth}, {kPatchHeight, kPatchWidth}),
      Window2::at({}, extent));
  const int depth = task.plane.filter.filters->count;
  const int lanes = patch_lanes(depth);
  float* cells = &shared_memory<float>();

  const Offset2 own{own_warp() * kPlaneRows, own_lane()};
  if (windows.contains(windows.origin() + own)) {
    float* cell = cells + (own.y * kPatchWidth + own.x) * lanes;
    const int pitch = kPatchWidth * lanes;
    const int count = respond(task.plane, windows.origin() + own, cell, pitch, image);
    for (int i = 0; i < count && task.activation.active(); ++i)
      task.activation.apply(cell + i * pitch, depth);
  }
  __syncthreads();
  for (int i = 0; i < task.reader_count; ++i)
    pool_patch(image[task.readers][i], patch, windows, cells, image);
}

}  // namespace

const Kernel<PlaneTask> kFilterPlane{
    [](const Launch& launch) { launch_items(filter_plane, launch); }};
const Kernel<PooledPlaneTask> kFilterAndPool{[](const Launch& launch) {
  launch_blocks(filter_and_pool, kPatchThreads, launch.shared_bytes, launch);
}};

}  // namespace hmax::cuda
