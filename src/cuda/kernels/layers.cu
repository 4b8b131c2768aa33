// Pixels in, pyramids, borders and exports.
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

__device__ float sample(const ResampleTask& task, Offset3 at, const ImageMemory& image) {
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
                 [&](int j) { return row[columns[j] * source.lanes()]; });
  });
}

__device__ void resample(const ResampleTask& task, std::int64_t pixel, const ImageMemory& image) {
  const Offset2 at = place_of(pixel, task.target.extent.width);
  const Offset2 inside = at - task.units.origin();
  const DeviceView<float> target = task.target.in<Device>(image.arena());
  float* cell = target.cell(at.y, at.x);
  for (int d = 0; d < target.extent.depth; ++d) {
    float value = task.fill;
    if (task.units.contains(at)) {
      value = sample(task, {d, inside.y, inside.x}, image);
      if (task.clamp) value = std::fmin(std::fmax(value, 0.0F), 1.0F);
    }
    cell[d] = value;
  }
  for (int d = target.extent.depth; d < target.lanes(); ++d) cell[d] = 0;
}

__device__ void find_extremes(const ExtremesTask& task, std::int64_t first,
                              const ImageMemory& image) {
  const Extent3 extent = task.source.extent;
  const int lanes = lanes_of(extent.depth);
  float low = INFINITY;
  float high = -INFINITY;
  for (int d = 0; d < extent.depth; ++d) {
    const float* channel = image.arena() + task.source.offset + d;
    for (std::int64_t i = first; i < extent.plane().size(); i += task.stride) {
      low = std::fmin(low, channel[i * lanes]);
      high = std::fmax(high, channel[i * lanes]);
    }
  }
  atomicMin(&image[task.extremes]->low, rank_of(low));
  atomicMin(&image[task.extremes]->negated_high, rank_of(-high));
}

__device__ void stretch(const RangeTask& task, std::int64_t pixel, const ImageMemory& image) {
  const Extremes from = *image[task.from];
  const Extremes to = *image[task.to];
  const int depth = task.band.extent.depth;
  float* cell = image.arena() + task.band.offset + pixel * lanes_of(depth);
  for (int d = 0; d < depth; ++d) {
    cell[d] = match_range(cell[d], value_of(from.low), -value_of(from.negated_high),
                          value_of(to.low), -value_of(to.negated_high));
  }
}

__device__ void pad(const PadTask& task, std::int64_t element, const ImageMemory& image) {
  const DeviceView<float> source = task.source.in<Device>(image.arena());
  const Offset2 at = place_of(element / source.lanes(), task.target.extent.width);
  const int y = image[task.rows][at.y];
  const int x = image[task.columns][at.x];
  image.arena()[task.target.offset + element] =
      y == kOutside || x == kOutside ? 0 : source.cell(y, x)[element % source.lanes()];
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
const Kernel<ResampleTask> kResample{launch_threads<ResampleTask, resample>};
const Kernel<ExtremesTask> kFindExtremes{launch_threads<ExtremesTask, find_extremes>};
const Kernel<RangeTask> kMatchRange{launch_threads<RangeTask, stretch>};
const Kernel<PadTask> kPad{launch_threads<PadTask, pad>};
const Kernel<ClearTask> kClear{launch_threads<ClearTask, clear>};
const Kernel<ActivationTask> kActivate{launch_threads<ActivationTask, activate>};
const Kernel<ExportTask> kExport{launch_threads<ExportTask, copy_out>};

}  // namespace hmax::cuda
