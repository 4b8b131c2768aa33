#include <array>
#include <limits>
#include <utility>

#include "core/message.h"
#include "core/option_names.h"
#include "plan/builder.h"

namespace hmax {

int plan_flatten(PlanBuilder& builder, int input, const Flatten& flatten, LayerType type,
                 int stage) {
  const Layer layer = builder.plan.layers[input];
  if (layer.export_size() > std::numeric_limits<int>::max())
    throw ImageError("too large for this model: shrink it with " + option_name("resize"));
  const bool interleaves = flatten.order.front() != LayerAxis::band;
  FlattenStep step{.input = input};
  for (int b = 0; b < std::ssize(layer.bands); ++b) {
    const Band& band = layer.bands[b];
    const Extent3 extent = band.extent();
    if (interleaves && extent != layer.bands.front().extent()) {
      throw ImageError(
          text("the bands of ", layer.name,
               " differ in size, so band must come first in the order of their values"));
    }
    // In the order of LayerAxis. Each size gives way to its stride.
    std::array axes{interleaves ? static_cast<int>(layer.bands.size()) : 1, extent.depth,
                    extent.height, extent.width};
    int stride = 1;
    for (const LayerAxis axis : std::vector(flatten.order.rbegin(), flatten.order.rend()))
      stride *= std::exchange(axes.at(static_cast<int>(axis)), stride);
    const auto [across_bands, channel, y, x] = axes;
    const std::int64_t start =
        interleaves ? std::int64_t{b} * across_bands : layer.export_offset(b);
    step.parts.push_back({band.slot,
                          start + band.rows.known.begin * y + band.columns.known.begin * x,
                          {channel, y, x}});
  }
  const BandAxes row{whole_axis(1, 0, 1), whole_axis(static_cast<int>(layer.export_size()), 0, 1)};
  const int output = builder.add_layer(type, layer.frame, {row}, Storage::aligned);
  step.target = builder.plan.slot(output, 0);
  builder.plan.steps.push_back({stage, std::move(step)});
  return output;
}

}  // namespace hmax
