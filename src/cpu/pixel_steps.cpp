// The steps that only move and blend pixels.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "cpu/steps.h"

namespace hmax::cpu {
namespace {

template <class Visit>
void for_each_value(HostView<float> band, Visit visit) {
  for (int y = 0; y < band.extent.height; ++y) {
    for (int x = 0; x < band.extent.width; ++x)
      std::for_each_n(band.cell(y, x), band.extent.depth, visit);
  }
}

// The kernel resamples one plane. A deeper band is given to it as a plane of its lanes, with taps
// that keep each lane to itself.
HostView<float> as_plane(HostView<float> band) {
  return {band.data, {1, band.extent.height, static_cast<int>(band.row_size())}, band.pitch};
}

Taps lane_by_lane(const Taps& taps, int lanes) {
  Taps wide{taps.count};
  for (std::size_t first = 0; first < taps.index.size(); first += taps.count) {
    for (int lane = 0; lane < lanes; ++lane) {
      for (std::size_t t = first; t < first + taps.count; ++t) {
        wide.index.push_back(taps.index[t] * lanes + lane);
        wide.weight.push_back(taps.weight[t]);
      }
    }
  }
  return wide;
}

void match_range_of(HostView<float> band, HostView<float> like, const Kernels& kernels) {
  if (band.extent.depth == band.lanes()) {
    const auto values_of = [](HostView<float> view) {
      return std::span(view.data, view.extent.height * view.pitch);
    };
    return kernels.stretch(values_of(band), kernels.extremes(values_of(band)),
                           kernels.extremes(values_of(like)));
  }
  const auto extremes_of = [](HostView<float> view) {
    Range range{*view.data, *view.data};
    for_each_value(view, [&](float value) {
      range = {std::min(range.low, value), std::max(range.high, value)};
    });
    return range;
  };
  const Range from = extremes_of(band);
  const Range to = extremes_of(like);
  for_each_value(band, [&](float& value) {
    value = match_range(value, from.low, from.high, to.low, to.high);
  });
}

/// Columns of a copy that are neighbours in its source too, or are all outside it.
struct ColumnRun {
  Interval columns;
  int source = 0;
};

std::vector<ColumnRun> runs_of(const std::vector<int>& columns) {
  std::vector<ColumnRun> runs;
  for (int x = 0; x < std::ssize(columns); ++x) {
    const bool goes_on =
        x > 0 && columns[x] == (columns[x - 1] == kOutside ? kOutside : columns[x - 1] + 1);
    if (!goes_on) runs.push_back({{x, x}, columns[x]});
    ++runs.back().columns.end;
  }
  return runs;
}

void copy_row(const CopyStep::Copy& copy, std::span<const ColumnRun> runs,
              const CopyStep::Target& target, int y, float* arena) {
  const HostView<float> source = copy.source.in(arena);
  const HostView<float> band = target.band.in(arena);
  const std::int64_t lanes = source.lanes();
  const int count = target.channels.size();
  for (const auto [columns, first] : runs) {
    float* out = band.cell(y, columns.begin) + target.first_channel;
    if (copy.rows[y] == kOutside || first == kOutside) {
      std::fill_n(out, columns.size() * band.lanes(), 0.0F);  // Joins have no border.
      continue;
    }
    const float* in = source.cell(copy.rows[y], first) + target.channels.begin;
    if (band.extent.depth == source.extent.depth) {
      std::copy_n(in, columns.size() * lanes, out);
    } else if (band.extent.depth == 1) {
      for (int x = 0; x < columns.size(); ++x) out[x] = in[x * lanes];
    } else {
      for (int x = 0; x < columns.size(); ++x, in += lanes, out += band.lanes())
        std::fill(std::copy_n(in, count, out), out + target.lanes(), 0.0F);
    }
  }
}

}  // namespace

AnchoredTaps::AnchoredTaps(const Taps& plain) : taps(plain) {
  const auto [least, most] = std::ranges::minmax(taps.index);
  reach = {least, most + 1};
  for (auto first = taps.weight.begin(); first != taps.weight.end(); first += taps.count) {
    anchor.push_back(taps.index[std::max_element(first, first + taps.count) - taps.weight.begin()]);
    const double sum = std::accumulate(first, first + taps.count, 0.0);
    total.push_back(std::abs(sum - 1) < 2e-7 ? 1.0F : static_cast<float>(sum));
  }
}

void load_pixels(const Context& context, const ImageView& image) {
  const HostView<float> pixels = context.plan.pixels.in(context.arena);
  context.for_each(strips({0, pixels.extent.height}, pixels.row_size()),
                   [&](Interval rows, Worker&) { copy_intensities(image, rows, pixels); });
}

void run(const Context& context, const ResampleStep& step) {
  if (step.target.extent.empty()) return;
  const HostView<float> band = step.target.in(context.arena);
  if (step.units.extent() != band.extent.plane()) {
    std::fill_n(band.data, step.target.size(), 0.0F);
    for_each_value(band, [&](float& value) { value = step.fill; });
  }

  const Taps wide = band.lanes() > 1 ? lane_by_lane(step.columns, band.lanes()) : Taps();
  const AnchoredTaps down(step.rows);
  const AnchoredTaps across(band.lanes() > 1 ? wide : step.columns);
  const HostView<float> source = as_plane(step.source.in(context.arena));
  const HostView<float> target = as_plane(band.crop(step.units));
  const std::int64_t row_cost = std::int64_t{across.reach.size()} * step.rows.count;
  context.for_each(
      strips({0, target.extent.height}, row_cost, 1 << 21), [&](Interval rows, Worker& worker) {
        context.kernels.resample(source, down, across, step.clamp, rows, target, worker.scratch);
      });
  if (!step.range_like || step.range_like->extent.empty()) return;
  context.once([&] { match_range_of(band, step.range_like->in(context.arena), context.kernels); });
}

void run(const Context& context, const CopyStep& step) {
  struct Task {
    const CopyStep::Copy* copy;
    Interval rows;
  };
  std::vector<Task> tasks;
  for (const CopyStep::Copy& copy : step.copies) {
    const std::int64_t row_size = std::ssize(copy.columns) * copy.source.extent.depth;
    for (const Interval rows : strips({0, static_cast<int>(copy.rows.size())}, row_size))
      tasks.push_back({&copy, rows});
  }
  context.for_each(tasks, [&](const Task& task, Worker&) {
    const std::vector<ColumnRun> runs = runs_of(task.copy->columns);
    for (int y = task.rows.begin; y < task.rows.end; ++y) {
      for (const CopyStep::Target& target : task.copy->targets)
        copy_row(*task.copy, runs, target, y, context.arena);
    }
  });
}

}  // namespace hmax::cpu
