// A plan under construction, and the planner of each kind of stage. A planner is given the layer
// that its stage reads, and adds the layer that the stage writes.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/validate.h"
#include "plan/plan.h"

namespace hmax {

struct BandAxes {
  Axis rows;
  Axis columns;
};

enum class Storage {
  aligned,  ///< Each band starts on a cache line.
  gapless,
  none,      ///< The layer is fused with global pools.
  streamed,  ///< By the next step that is added.
};

class PlanBuilder {
 public:
  /// Returns the layer's index. Its room in the arena may be that of released layers. References
  /// to other layers do not outlast this call.
  int add_layer(LayerType type, const Frame& frame, const std::vector<BandAxes>& bands,
                Storage storage);
  /// No step that is added from now on reads the layer.
  void release(int layer);

  Plan plan;

 private:
  std::int64_t allocate(std::int64_t size);

  std::map<std::int64_t, std::int64_t> gaps_;  ///< The free stretches: from offset to size.
};

/// An axis all of whose units are known.
inline Axis whole_axis(int count, double origin, double spacing) {
  return {count, {0, count}, {0, count}, origin, spacing};
}

/// The integers from 0 up to `count`, as a CopyStep lists rows that stay where they are.
std::vector<int> unmoved(int count);

// These add their steps, and return their layer.
/// Starts a plan: the pixels, the crop and the resizing.
int plan_input(PlanBuilder& builder, Extent2 image, const Input& input);
int plan_pyramid(PlanBuilder& builder, int input, const Pyramid& pyramid, int stage);
int plan_readout(PlanBuilder& builder, int input, const Readout& readout, LayerType type,
                 int stage);
/// Throws ImageError if the units of the inputs do not lie on each other.
int plan_join(PlanBuilder& builder, std::span<const int> inputs, LayerType type, int stage);
int plan_plane(PlanBuilder& builder, int input, const LocalContrast& how, LayerType type,
               int stage);
int plan_plane(PlanBuilder& builder, int input, const Fourier& how, LayerType type, int stage);
int plan_plane(PlanBuilder& builder, int input, const Wavelets& how, LayerType type, int stage);
/// Throws ImageError if the order interleaves bands of different sizes.
int plan_flatten(PlanBuilder& builder, int input, const Flatten& flatten, LayerType type,
                 int stage);

// These return their step, for the caller to add.
EnergyStep plan_energy(PlanBuilder& builder, int input, const Energy& energy, LayerType type,
                       Storage storage);
/// `copy` is the storage of the filter's copy of its input, which is added as a step.
FilterStep plan_filter(PlanBuilder& builder, int input, const Filter& filter, LayerType type,
                       int stage, Storage copy, Storage storage);
LocalPoolStep plan_local_pool(PlanBuilder& builder, int input, const LocalPool& pool,
                              LayerType type, Storage storage);

/// The filter stage that a global pool reads, if it reads one. Its groups each have their own valid
/// units.
struct PooledFilter {
  const Filter* filter = nullptr;
  const FilterStep* step = nullptr;
};
GlobalPoolStep plan_global_pool(PlanBuilder& builder, int input, const GlobalPool& pool,
                                LayerType type, PooledFilter source);

}  // namespace hmax
