// The parts of planning. Each function appends one stage's layers to a plan under construction,
// reading the plan's last layer.
#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace hmax {

struct BandAxes {
  Axis rows;
  Axis columns;
};

enum class Storage {
  aligned,  ///< Each band starts on a cache line.
  gapless,
  none,  ///< The layer is fused away.
};

/// Appends a layer, gives it room in the arena, and returns its index.
int add_layer(Plan& plan, LayerType type, const std::vector<BandAxes>& bands, Storage storage);

inline int last_layer(const Plan& plan) {
  return static_cast<int>(plan.layers.size()) - 1;
}

/// An axis all of whose units are known.
inline Axis whole_axis(int count, double origin, double spacing) {
  return {count, {0, count}, {0, count}, origin, spacing};
}

/// The units, of all `count`, no further than `radius` from `coordinate`.
Interval within(const Axis& axis, double coordinate, double radius);

/// Starts a plan: the pixels, the crop and the resizing.
void plan_input(Plan& plan, const Input& input);
void plan_pyramid(Plan& plan, const Pyramid& pyramid, int stage);

/// Appends the padding, if any, as a step. The caller places the step that is returned.
FilterStep plan_filter(Plan& plan, const Filter& filter, LayerType type, int stage,
                       Storage storage);
LocalPoolStep plan_local_pool(Plan& plan, const LocalPool& pool, LayerType type);

/// The filter stage just before a global pool, whose groups each have their own valid units.
struct PooledFilter {
  const Filter* filter = nullptr;
  const FilterStep* step = nullptr;
};
GlobalPoolStep plan_global_pool(Plan& plan, const GlobalPool& pool, LayerType type,
                                PooledFilter before);

}  // namespace hmax
