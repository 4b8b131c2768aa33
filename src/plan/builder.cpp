#include "plan/builder.h"

#include <algorithm>
#include <cmath>

namespace hmax {

int add_layer(Plan& plan, LayerType type, const std::vector<BandAxes>& bands, Storage storage) {
  constexpr std::int64_t kLine = 16;
  Layer layer{.depth = type.depth, .best = type.best, .offset = plan.arena_size};
  std::int64_t units = 0;
  for (const BandAxes& axes : bands) {
    Band band{axes.rows, axes.columns};
    // What is empty along one axis is empty along both, so later stages may look at either.
    for (Axis* axis : {&band.rows, &band.columns}) {
      if (axes.rows.count <= 0 || axes.columns.count <= 0) axis->count = 0;
      if (axes.rows.known.empty() || axes.columns.known.empty()) axis->known = {};
      if (axes.rows.complete.empty() || axes.columns.complete.empty()) axis->complete = {};
    }
    band.slot = {layer.offset + layer.size,
                 {type.depth, band.rows.known.size(), band.columns.known.size()}};
    band.first_unit = units;
    units += band.slot.extent.plane().size();
    if (storage != Storage::none) layer.size += band.slot.size();
    if (storage == Storage::aligned) layer.size = round_up(layer.size, kLine);
    layer.bands.push_back(band);
  }
  plan.arena_size += round_up(layer.size, kLine);
  plan.layers.push_back(std::move(layer));
  return last_layer(plan);
}

Interval within(const Axis& axis, double coordinate, double radius) {
  const double middle = (coordinate - axis.origin) / axis.spacing;
  const double reach = radius / axis.spacing + kCoordinateSlack;
  const auto cut = [&](double unit) {
    return static_cast<int>(std::clamp<double>(unit, 0, axis.count));
  };
  return {cut(std::ceil(middle - reach)), cut(std::floor(middle + reach) + 1)};
}

}  // namespace hmax
