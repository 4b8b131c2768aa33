#include "plan/builder.h"

namespace hmax {
namespace {

Axis windows_along(const Axis& input, int side, const Readout::Band& how) {
  const int reach = (side - 1) * how.unit_step + 1;
  const bool fits = !how.extent.empty() && reach <= input.count;
  return whole_axis(fits ? (input.count - reach) / how.window_step + 1 : 0,
                    input.centre((reach - 1) / 2.0), input.spacing * how.window_step);
}

}  // namespace

int plan_readout(PlanBuilder& builder, int input, const Readout& readout, LayerType type,
                 int stage) {
  const Layer source = builder.plan.layers[input];
  std::vector<BandAxes> axes;
  for (const Readout::Band& how : *readout.bands) {
    const Band& band = source.bands[axes.size()];
    axes.push_back({windows_along(band.rows, how.extent.height, how),
                    windows_along(band.columns, how.extent.width, how)});
  }
  const int output = builder.add_layer(type, source.frame, axes, Storage::aligned);
  builder.plan.steps.push_back({stage, ReadoutStep{input, output, readout}});
  return output;
}

}  // namespace hmax
