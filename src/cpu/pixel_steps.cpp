// The steps that only move and blend pixels.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "cpu/steps.h"

namespace hmax::cpu {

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
  const int width = pixels.extent.width;
  std::visit(
      [&]<class Pixel>(const HostView<const Pixel>& source) {
        const float white = std::is_integral_v<Pixel> ? 255 : 1;
        context.for_each(strips({0, pixels.extent.height}, width), [&](Interval rows, Worker&) {
          for (int y = rows.begin; y < rows.end; ++y) {
            std::transform(source.row(y), source.row(y) + width, pixels.row(y),
                           [=](Pixel value) { return value / white; });
          }
        });
      },
      image);
}

void run(const Context& context, const ResampleStep& step) {
  if (step.target.extent.empty()) return;
  const auto values_of = [&](const Slot& slot) {
    return std::span(context.arena + slot.offset, slot.size());
  };
  const std::span<float> values = values_of(step.target);
  if (step.units.extent() != step.target.extent.plane()) std::ranges::fill(values, step.fill);

  const AnchoredTaps down(step.rows);
  const AnchoredTaps across(step.columns);
  const HostView<float> target = step.target.in(context.arena).crop(step.units);
  const std::int64_t row_cost = std::int64_t{across.reach.size()} * step.rows.count;
  context.for_each(strips({0, target.extent.height}, row_cost, 1 << 21),
                   [&](Interval rows, Worker& worker) {
                     context.kernels.resample(step.source.in(context.arena), down, across,
                                              step.clamp, rows, target, worker.scratch);
                   });
  if (!step.range_like || step.range_like->extent.empty()) return;
  const std::span<float> like = values_of(*step.range_like);
  context.once([&] {
    context.kernels.stretch(values, context.kernels.extremes(values),
                            context.kernels.extremes(like));
  });
}

void run(const Context& context, const PadStep& step) {
  context.for_each(step.copies, [&](const PadStep::Copy& copy, Worker&) {
    const HostView<float> source = copy.source.in(context.arena);
    const HostView<float> target = copy.target.in(context.arena);
    std::fill_n(target.data, copy.target.size(), 0.0F);
    for (int y = 0; y < target.extent.height; ++y) {
      if (copy.rows[y] == kOutside) continue;
      for (int x = 0, run = 1; x < target.extent.width; x += run, run = 1) {
        const int first = copy.columns[x];
        if (first == kOutside) continue;
        while (x + run < target.extent.width && copy.columns[x + run] == first + run) ++run;
        std::copy_n(source.cell(copy.rows[y], first), run * source.lanes(), target.cell(y, x));
      }
    }
  });
}

}  // namespace hmax::cpu
