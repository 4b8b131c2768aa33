// Pools that read a stored layer.
#include <algorithm>
#include <limits>

#include "cpu/argmin.h"
#include "cpu/steps.h"

namespace hmax::cpu {
namespace {

struct Strip {
  int band;
  Interval rows;
};

std::vector<Strip> strips_of(const Layer& layer) {
  std::vector<Strip> all;
  for (int b = 0; b < std::ssize(layer.bands); ++b) {
    const Extent3 extent = layer.bands[b].slot.extent;
    for (const Interval rows :
         strips({0, extent.height}, std::int64_t{extent.width} * extent.depth)) {
      all.push_back({b, rows});
    }
  }
  return all;
}

}  // namespace

void activate(const Context& context, const Activation& how, int layer) {
  if (!how.active()) return;
  context.for_each(strips_of(context.plan.layers[layer]), [&](const Strip& strip, Worker&) {
    const HostView<float> band = context.band(layer, strip.band);
    for (int y = strip.rows.begin; y < strip.rows.end; ++y) {
      for (int x = 0; x < band.extent.width; ++x) how.apply(band.cell(y, x), band.extent.depth);
    }
  });
}

void run(const Context& context, const LocalPoolStep& step) {
  const float none = cost_sign(step.reduction) * std::numeric_limits<float>::infinity();
  context.for_each(
      strips_of(context.plan.layers[step.output]), [&](const Strip& strip, Worker& worker) {
        const HostView<float> output = context.band(step.output, strip.band);
        const std::span values(output.row(strip.rows.begin), output.row(strip.rows.end));
        std::ranges::fill(values, none);
        for (const PoolSource& source : step.sources[strip.band]) {
          const Scratch::Scope scope(worker.scratch);
          const HostView<float> input = context.band(step.input, source.band);
          float* pooled = worker.scratch.take<float>(input.pitch);
          const float** window = worker.scratch.take<const float*>(input.extent.height);
          for (int y = strip.rows.begin; y < strip.rows.end; ++y) {
            const Interval rows = source.rows[y];
            if (rows.empty()) continue;
            for (int r = 0; r < rows.size(); ++r) window[r] = input.row(rows.begin + r);
            context.kernels.pool_rows(std::span(window, rows.size()), input.pitch, step.reduction,
                                      pooled);
            context.kernels.pool_columns(pooled, input.lanes(), source.columns, step.reduction,
                                         output.row(y));
          }
        }
        std::ranges::replace(values, none, 0.0F);
      });
  activate(context, step.activation, step.output);
}

void run(const Context& context, const GlobalPoolStep& step) {
  const Layer& input = context.plan.layers[step.input];
  const float sign = cost_sign(step.reduction);
  ArgminTable table(context, step);
  context.for_each(strips({0, input.depth}, 1, kPanel), [&](Interval channels, Worker&) {
    for (int c = channels.begin; c < channels.end; ++c) {
      step.for_each_area(input, c, [&](const Area& area) {
        const HostView<float> band = context.band(step.input, area.band);
        Argmin least;
        for (int y = area.units.rows.begin; y < area.units.rows.end; ++y) {
          for (int x = area.units.columns.begin; x < area.units.columns.end; ++x) {
            least.update({sign * band[{c, y, x}], unit_number(input.bands[area.band], {y, x})});
          }
        }
        table.update(area.cells, c, least);
      });
    }
  });
  table.write([&](int /*channel*/, float score) { return sign * score; });
}

}  // namespace hmax::cpu
