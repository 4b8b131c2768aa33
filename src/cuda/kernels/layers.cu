// Pixels in, pyramids, copies, what happens within a cell, and exports.
#include "core/image.h"
#include "core/sampler.h"
#include "cuda/kernels/argmin.cuh"
#include "cuda/kernels/work.cuh"

namespace hmax::cuda {
namespace {

__device__ void ingest(const IngestTask& task, std::int64_t element, const ImageMemory& image) {
  image.arena()[task.target.offset + element] =
      image.pixels_are_bytes ? intensity_of<float>(static_cast<std::uint8_t>(image.pixels[element]))
                             : reinterpret_cast<const float*>(image.pixels)[element];
}

/// A weighted sum that gives equal values back exactly. Rounding would roughen blank areas and
/// stripes, whose windows the search skips only if they are equal.
template <class Read>
__device__ float blend(const float* weights, int count, Read read) {
  const float first = read(0);
  float sum = weights[0] * first;
  bool flat = true;
  for (int i = 1; i < count; ++i) {
    const float value = read(i);
    flat &= value == first;
    sum += weights[i] * value;
  }
  return flat && std::fabs(sum - first) <= 1e-6F * std::fabs(first) ? first : sum;
}

/// `match_range` with its four extremes fetched. By default it changes no value.
class RangeMap {
 public:
  RangeMap() = default;
  __device__ RangeMap(const Stretch& stretch, const ImageMemory& image)
      : active_(true),
        low_(value_of(image[stretch.from]->low)),
        high_(-value_of(image[stretch.from]->negated_high)),
        to_low_(value_of(image[stretch.to]->low)),
        to_high_(-value_of(image[stretch.to]->negated_high)) {}

  __device__ float operator()(float value) const {
    return active_ ? match_range(value, low_, high_, to_low_, to_high_) : value;
  }

 private:
  bool active_ = false;
  float low_ = 0;
  float high_ = 1;
  float to_low_ = 0;
  float to_high_ = 1;
};

__device__ float sample(const ResampleTask& task, const RangeMap& stretched, Offset3 at,
                        const ImageMemory& image) {
  const DeviceView<float> source = task.source.in<Device>(image.arena());
  const std::int64_t first_row = std::int64_t{at.y} * task.rows.count;
  const std::int64_t first_column = std::int64_t{at.x} * task.columns.count;
  const int* rows = image[task.rows.index] + first_row;
  const int* columns = image[task.columns.index] + first_column;
  const float* row_weights = image[task.rows.weight] + first_row;
  const float* column_weights = image[task.columns.weight] + first_column;

  return blend(row_weights, task.rows.count, [&](int i) {
    const float* row = source.row(rows[i]) + at.d;
    return blend(column_weights, task.columns.count,
                 [&](int j) { return stretched(row[columns[j] * source.lanes()]); });
  });
}

/// Returns the least and the greatest of the pixel's channels.
__device__ float2 resample_pixel(const ResampleTask& task, std::int64_t pixel,
                                 const ImageMemory& image) {
  const Offset2 at = place_of(pixel, task.target.extent.width);
  const Offset2 inside = at - task.units.origin();
  const DeviceView<float> target = task.target.in<Device>(image.arena());
  const RangeMap stretched =
      task.stretches_source ? RangeMap(task.source_stretch, image) : RangeMap();
  float* cell = target.cell(at.y, at.x);
  float2 extremes{INFINITY, -INFINITY};
  for (int d = 0; d < target.extent.depth; ++d) {
    float value = task.fill;
    if (task.units.contains(at)) {
      value = sample(task, stretched, {d, inside.y, inside.x}, image);
      if (task.clamp) value = std::fmin(std::fmax(value, 0.0F), 1.0F);
    }
    cell[d] = value;
    extremes = {std::fmin(extremes.x, value), std::fmax(extremes.y, value)};
  }
  for (int d = target.extent.depth; d < target.lanes(); ++d) cell[d] = 0;
  return extremes;
}

/// An image has one task. Every lane of a warp that has a pixel stays, to find the warp's extremes.
__global__ void __launch_bounds__(kItemThreads, 2) resample(Batch batch) {
  const int lane = own_lane();
  const std::int64_t pixel = std::int64_t{blockIdx.x} * kItemThreads + threadIdx.x;
  const auto work = find_work<ResampleTask>(batch, pixel - lane);
  if (work.task == nullptr) return;
  const ResampleTask& task = *work.task;
  float2 found{INFINITY, -INFINITY};
  if (pixel < task.target.extent.plane().size()) found = resample_pixel(task, pixel, *work.image);
  if (!task.finds_extremes) return;
  for (int step = kWarp / 2; step > 0; step /= 2) {
    found.x = std::fmin(found.x, __shfl_xor_sync(~0U, found.x, step));
    found.y = std::fmax(found.y, __shfl_xor_sync(~0U, found.y, step));
  }
  if (lane != 0) return;
  Extremes* extremes = (*work.image)[task.extremes];
  atomicMin(&extremes->low, rank_of(found.x));
  atomicMin(&extremes->negated_high, rank_of(-found.y));
}

__device__ void stretch(const StretchTask& task, std::int64_t pixel, const ImageMemory& image) {
  const RangeMap stretched(task.stretch, image);
  const int depth = task.band.extent.depth;
  float* cell = image.arena() + task.band.offset + pixel * lanes_of(depth);
  for (int d = 0; d < depth; ++d) cell[d] = stretched(cell[d]);
}

__device__ void copy(const CopyTask& task, std::int64_t item, const ImageMemory& image) {
  const Offset2 at = place_of(item / task.lanes, task.target.extent.width);
  const auto lane = static_cast<int>(item % task.lanes);
  const int y = image[task.rows][at.y];
  const int x = image[task.columns][at.x];
  const bool blank = y == kOutside || x == kOutside || lane >= task.channels.size();
  task.target.in<Device>(image.arena()).cell(at.y, at.x)[task.first_channel + lane] =
      blank ? 0 : task.source.in<Device>(image.arena()).cell(y, x)[task.channels.begin + lane];
}

__device__ void energy(const EnergyTask& task, std::int64_t element, const ImageMemory& image) {
  const int lanes = lanes_of(task.target.extent.depth);
  const int depth = task.source.extent.depth;
  const auto group = static_cast<int>(element % lanes);
  const float* cell = image.arena() + task.source.offset + element / lanes * lanes_of(depth);
  image.arena()[task.target.offset + element] =
      group < task.target.extent.depth ? std::sqrt(task.groups.sum_of_squares(group, cell, depth))
                                       : 0;
}

__device__ void read_out(const ReadoutTask& task, std::int64_t item, const ImageMemory& image) {
  const Offset2 at = place_of(item, task.target.extent.width);
  const DeviceView<float> source = task.source.in<Device>(image.arena());
  const float* weights = image[task.weights];
  const float* centre = image[task.centre];
  double score = task.constant;
  for (int i = 0; i < task.window.height; ++i) {
    for (int j = 0; j < task.window.width; ++j, weights += source.lanes()) {
      const Offset2 unit{at.y * task.window_step + i * task.unit_step,
                         at.x * task.window_step + j * task.unit_step};
      const Offset2 stored = unit - task.known.origin();
      const bool is_known = task.known.contains(unit);
      const float* cell = is_known ? source.cell(stored.y, stored.x) : nullptr;
      float sum = 0;
      for (int d = 0; d < source.extent.depth; ++d)
        sum += weights[d] * ((is_known ? cell[d] : 0) - centre[d]);
      score += sum;
    }
  }
  image.arena()[task.target.offset + item] = static_cast<float>(score);
}

__device__ void clear(const ClearTask& task, std::int64_t element, const ImageMemory& image) {
  image.arena()[task.offset + element] = 0;
}

__device__ void activate(const ActivationTask& task, std::int64_t cell, const ImageMemory& image) {
  const int depth = task.band.extent.depth;
  task.activation.apply(image.arena() + task.band.offset + cell * lanes_of(depth), depth);
}

__device__ void copy_out(const ExportTask& task, std::int64_t element, const ImageMemory& image) {
  image[task.target][element] = image.arena()[task.offset + element];
}

}  // namespace

const Kernel<IngestTask> kIngest{launch_threads<IngestTask, ingest>};
const Kernel<ResampleTask> kResample{[](const Launch& launch) { launch_items(resample, launch); }};
const Kernel<StretchTask> kStretch{launch_threads<StretchTask, stretch>};
const Kernel<CopyTask> kCopy{launch_threads<CopyTask, copy>};
const Kernel<EnergyTask> kEnergy{launch_threads<EnergyTask, energy>};
const Kernel<ReadoutTask> kReadout{launch_threads<ReadoutTask, read_out>};
const Kernel<ClearTask> kClear{launch_threads<ClearTask, clear>};
const Kernel<ActivationTask> kActivate{launch_threads<ActivationTask, activate>};
const Kernel<ExportTask> kExport{launch_threads<ExportTask, copy_out>};

}  // namespace hmax::cuda
