// The steps that load and resample pixels.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "cpu/steps.h"
#include "plan/builder.h"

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

bool is_identity(const Taps& taps) {
  return taps.count == 1 && taps.index == unmoved(static_cast<int>(taps.index.size())) &&
         std::ranges::count(taps.weight, 1) == std::ssize(taps.weight);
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

  const bool is_copy = step.source.extent == band.extent &&
                       step.units.extent() == band.extent.plane() && !step.range_like &&
                       is_identity(step.rows) && is_identity(step.columns);
  if (is_copy) {
    return context.once([&] {
      const std::span source(step.source.in(context.arena).data, step.source.size());
      std::ranges::transform(source, band.data, [clamps = step.clamp](float value) {
        return clamps ? std::min(std::max(value, 0.0F), 1.0F) : value;
      });
    });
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

}  // namespace hmax::cpu
