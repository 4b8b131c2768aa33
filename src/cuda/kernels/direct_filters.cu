// Filters that would leave most of the dense kernel's tile empty: a few on one channel, as in S1,
// and sparse or localized ones. Their windows overlap enough to be read through the cache.
#include "cuda/filter_tasks.h"
#include "cuda/kernels/argmin.cuh"
#include "cuda/kernels/work.cuh"

namespace hmax::cuda {
namespace {

struct PlaneSums {
  float4 dots[kPlaneRows];
  float energies[kPlaneRows];
};

/// Walks down each column of the filters, so that a pixel is loaded once for all its windows.
/// Left to itself, nvcc would fuse the sums of some rows and not of others. Equal windows would
/// then differ in their last bits, and the search could not drop them.
__device__ PlaneSums sum_plane(const float* corner, int pitch, int windows, Extent3 shape,
                               const float4* weights) {
  PlaneSums sums{};
  const int last_row = shape.height + windows - 2;
  for (int x = 0; x < shape.width; ++x) {
    const float* pixel = corner + x;
    // Windows past the last one are dropped, and must not read below the band.
    const auto take = [&](int y) { return *(pixel += y > 0 && y <= last_row ? pitch : 0); };
    float pixels[kPlaneRows];
#pragma unroll
    for (int i = 1; i < kPlaneRows; ++i) pixels[i] = take(i - 1);
#pragma unroll 4
    for (int y = 0; y < shape.height; ++y) {
      const float4 weight = *weights++;
      const float next = take(y + kPlaneRows - 1);
#pragma unroll
      for (int i = 0; i < kPlaneRows; ++i) {
        pixels[i] = i + 1 < kPlaneRows ? pixels[i + 1] : next;
        float4& dots = sums.dots[i];
        dots = {std::fma(weight.x, pixels[i], dots.x), std::fma(weight.y, pixels[i], dots.y),
                std::fma(weight.z, pixels[i], dots.z), std::fma(weight.w, pixels[i], dots.w)};
        sums.energies[i] = std::fma(pixels[i], pixels[i], sums.energies[i]);
      }
    }
  }
  return sums;
}

__device__ void filter_plane(const FilterTask& task, std::int64_t item, const ImageMemory& image) {
  const Filters& filters = *task.filters;
  const int strips = divide_up(task.extent.height, kPlaneRows);
  const Offset2 place = place_of(item, task.extent.width);
  const int slice = place.y / strips;
  const Offset2 at{place.y % strips * kPlaneRows, place.x};
  const int windows = intersect(Interval{0, kPlaneRows} + at.y, {0, task.extent.height}).size();
  const PlaneSums sums =
      sum_plane(image.arena() + task.window(at, 1), task.pitch, windows, filters.shape,
                in_global(filters.columns) + slice * filters.shape.plane().size());

  const Response response = filters.response;
#pragma unroll
  for (int i = 0; i < kPlaneRows; ++i) {
    if (i >= windows) break;
    const auto value = [&](float dot) { return response.from_dot(dot, sums.energies[i]); };
    const float4 dots = sums.dots[i];
    const float values[kSlice] = {value(dots.x), value(dots.y), value(dots.z), value(dots.w)};
    float* cell =
        image.arena() + task.output + std::int64_t{task.units.at({at.y + i, at.x})} * task.lanes;
    if (filters.fills_slices) {
      reinterpret_cast<float4*>(cell)[slice] = {values[0], values[1], values[2], values[3]};
      continue;
    }
#pragma unroll
    for (int j = 0; j < kSlice; ++j) {
      const int member = slice * kSlice + j;
      if (member < filters.count) cell[filters.channels[member]] = values[j];
    }
  }
}

__device__ void filter_weights(const FilterTask& task, std::int64_t item,
                               const ImageMemory& image) {
  const Filters& filters = *task.filters;
  const int member = task.members.begin + static_cast<int>(item % task.members.size());
  const Offset2 at = place_of(item / task.members.size(), task.extent.width);
  const float* window = image.arena() + task.window(at, lanes_of(filters.shape.depth));
  const bool distance = uses_distance(filters.response.kind);
  float dot = 0;
  float squares = 0;  // Of the differences, or of the window.
  for (int i = 0; i < filters.weight_count; ++i) {
    const Weight weight = in_global(filters.weights)[std::int64_t{i} * filters.count + member];
    const float value = window[std::int64_t{weight.row} * task.pitch + weight.element];
    const float term = distance ? value - weight.value : value;
    dot += value * weight.value;
    squares += term * term;
  }

  const int unit = task.units.at(at);
  const int channel = filters.channels[member];
  if (task.pool.cell_count > 0) {
    const float cost = distance ? squares : -filters.response.from_dot(dot, squares);
    update_minima(make_argmin(cost, unit), task.pool, task.lanes, channel, image);
  } else {
    image.arena()[task.output + std::int64_t{unit} * task.lanes + channel] =
        distance ? filters.response.from_squared_distance(squares)
                 : filters.response.from_dot(dot, squares);
  }
}

}  // namespace

const Kernel<FilterTask> kFilterPlane{launch_threads<FilterTask, filter_plane>};
const Kernel<FilterTask> kFilterWeights{launch_threads<FilterTask, filter_weights>};

}  // namespace hmax::cuda
