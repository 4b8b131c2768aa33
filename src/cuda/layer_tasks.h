// The kernels that make and pool layers, and what they read. Every item is one thread's.
#pragma once

#include "core/activation.h"
#include "cuda/batch.h"
#include "plan/layer.h"

namespace hmax::cuda {

/// Turns the uploaded pixels into floats. An item is an element.
struct IngestTask {
  Slot target;
};
extern const Kernel<IngestTask> kIngest;

struct TapTable {
  int count = 0;
  Table<int> index;
  Table<float> weight;
};

/// The ranks of a band's least value and of the negative of its greatest.
struct Extremes {
  std::uint32_t low;
  std::uint32_t negated_high;
};

/// Takes a band's values from its own extremes to those of another.
struct Stretch {
  InMinima<Extremes> from;
  InMinima<Extremes> to;
};

/// A ResampleStep up to its clamp. An item is a pixel of the target.
///
/// A band can be stretched only once all of it is known. So that a pyramid's level is still one
/// launch, it is stored unstretched with its extremes, and the next level stretches what it reads.
struct ResampleTask {
  Slot source;
  Slot target;
  Window2 units;
  TapTable rows;
  TapTable columns;
  float fill = 0;
  bool clamp = false;
  bool stretches_source = false;
  Stretch source_stretch;
  bool finds_extremes = false;
  InMinima<Extremes> extremes;  ///< Of the target.
};
extern const Kernel<ResampleTask> kResample;

/// Stretches a band in place, once no level will read it. An item is a pixel.
struct StretchTask {
  Slot band;
  Stretch stretch;
};
extern const Kernel<StretchTask> kStretch;

/// One target of a CopyStep. An item is one of the `lanes` that it writes in a cell.
struct CopyTask {
  Slot source;
  Slot target;
  Interval channels;
  int first_channel = 0;
  int lanes = 0;
  Table<int> rows;
  Table<int> columns;
};
extern const Kernel<CopyTask> kCopy;

/// An item is an element of the target.
struct EnergyTask {
  Slot source;
  Slot target;
  ChannelGroups groups;
};
extern const Kernel<EnergyTask> kEnergy;

/// One band of a ReadoutStep. An item is a unit of the target.
struct ReadoutTask {
  Slot source;
  Window2 known;  ///< The source's units, among all of its band.
  Slot target;
  Extent2 window;
  int unit_step = 1;
  int window_step = 1;
  Table<float> weights;
  Table<float> centre;
  float constant = 0;
};
extern const Kernel<ReadoutTask> kReadout;

/// Writes zeros. An item is an element.
struct ClearTask {
  std::int64_t offset = 0;
};
extern const Kernel<ClearTask> kClear;

/// An item is a cell.
struct ActivationTask {
  Slot band;
  Activation activation;
};
extern const Kernel<ActivationTask> kActivate;

/// An item is an element.
struct ExportTask {
  std::int64_t offset = 0;
  InResults<float> target;
};
extern const Kernel<ExportTask> kExport;

struct PoolInput {
  Slot band;
  Table<Interval> rows;
  Table<Interval> columns;
};

/// An item is an element of the target.
struct LocalPoolTask {
  Slot target;
  Table<PoolInput> inputs;
  int input_count = 0;
  float sign = 1;  ///< 1 keeps the smallest value, -1 the largest.
  Average average;
};
extern const Kernel<LocalPoolTask> kLocalPool;
extern const Kernel<LocalPoolTask> kLocalAverage;

/// A cost and the unit that has it, as one integer: the cost's rank above the unit's number. The
/// least of several is then the least cost, and in a tie the first unit, in whatever order they
/// meet.
using Argmin = unsigned long long;
inline constexpr Argmin kNoArgmin = ~Argmin{0};

/// The cells of a global pool that a rectangle of units competes for.
struct PoolCells {
  InMinima<Argmin> minima;  ///< Laid out like the pool's output.
  Table<int> cells;
  int cell_count = 0;
};

inline constexpr int kNoUnit = -1;

/// Numbers a rectangle of units within their layer.
struct Units {
  int first = 0;
  int pitch = 0;

  HMAX_HD int at(Offset2 place) const { return first + place.y * pitch + place.x; }
};

/// Updates the minima with the stored values of one area. An item is one row of one channel.
struct AreaTask {
  Slot band;
  Window2 area;
  Interval channels;
  float sign = 1;  ///< A value times this is its cost.
  Units units;
  PoolCells pool;
};
extern const Kernel<AreaTask> kPoolArea;

/// Turns the minima into a global pool's output. An item is an element.
struct PoolOutputTask {
  InMinima<Argmin> minima;
  std::int64_t offset = 0;
  int lanes = 0;
  float sign = 1;
  const Response* responses = nullptr;  ///< Of each channel, if costs are squared distances.
  InResults<std::int32_t> winners;
};
extern const Kernel<PoolOutputTask> kWritePool;

/// What an element of an averaging global pool has been shown so far.
struct Sum {
  double total;
  double count;
};

struct SummedArea {
  Slot band;
  Window2 units;
  Table<int> cells;
  int cell_count = 0;
};

/// Adds areas to the sums of the cells that they list. An item is a channel of a cell, and takes
/// its areas in order, so that no sum depends on the order of the threads.
struct SumTask {
  InArena<Sum> sums;  ///< Laid out like the pool's output.
  Interval channels;
  Table<SummedArea> areas;
  int area_count = 0;
  Average average;
};
extern const Kernel<SumTask> kSumAreas;

/// Turns the sums into the pool's output. An item is an element.
struct AverageOutputTask {
  InArena<Sum> sums;
  std::int64_t offset = 0;
  Average average;
};
extern const Kernel<AverageOutputTask> kWriteAverages;

}  // namespace hmax::cuda
