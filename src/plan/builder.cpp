#include "plan/builder.h"

#include <algorithm>
#include <numeric>

namespace hmax {
namespace {

constexpr std::int64_t kLine = 16;

}  // namespace

std::vector<int> unmoved(int count) {
  std::vector<int> table(count);
  std::iota(table.begin(), table.end(), 0);
  return table;
}

int PlanBuilder::add_layer(LayerType type, const Frame& frame, const std::vector<BandAxes>& bands,
                           Storage storage) {
  Layer layer{.depth = type.depth, .best = type.best, .frame = frame};
  if (storage == Storage::streamed) layer.streamed_by = static_cast<int>(plan.steps.size());
  std::int64_t units = 0;
  for (const BandAxes& axes : bands) {
    Band band{axes.rows, axes.columns};
    // What is empty along one axis is empty along both, so later stages may look at either.
    for (Axis* axis : {&band.rows, &band.columns}) {
      if (axes.rows.count <= 0 || axes.columns.count <= 0) axis->count = 0;
      if (axes.rows.known.empty() || axes.columns.known.empty()) axis->known = {};
      if (axes.rows.complete.empty() || axes.columns.complete.empty()) axis->complete = {};
    }
    band.slot = {layer.size, {type.depth, band.rows.known.size(), band.columns.known.size()}};
    band.first_unit = units;
    units += band.slot.extent.plane().size();
    if (storage == Storage::aligned || storage == Storage::gapless) layer.size += band.slot.size();
    if (storage == Storage::aligned) layer.size = round_up(layer.size, kLine);
    layer.bands.push_back(band);
  }
  layer.offset = allocate(round_up(layer.size, kLine));
  for (Band& band : layer.bands) band.slot.offset += layer.offset;
  plan.layers.push_back(std::move(layer));
  return static_cast<int>(plan.layers.size()) - 1;
}

/// Takes the first gap that is large enough. One at the end of the arena can grow.
std::int64_t PlanBuilder::allocate(std::int64_t size) {
  const auto gap = std::ranges::find_if(gaps_, [&](const auto& stretch) {
    return stretch.second >= size || stretch.first + stretch.second == plan.arena_size;
  });
  std::int64_t offset = plan.arena_size;
  if (gap != gaps_.end()) {
    offset = gap->first;
    const std::int64_t left = gap->second - size;
    gaps_.erase(gap);
    if (left > 0) gaps_[offset + size] = left;
  }
  plan.arena_size = std::max(plan.arena_size, offset + size);
  return offset;
}

void PlanBuilder::release(int layer) {
  std::int64_t offset = plan.layers[layer].offset;
  std::int64_t size = round_up(plan.layers[layer].size, kLine);
  if (size == 0) return;
  if (const auto after = gaps_.extract(offset + size)) size += after.mapped();
  const auto before = std::ranges::find(
      gaps_, offset, [](const auto& stretch) { return stretch.first + stretch.second; });
  if (before != gaps_.end()) {
    offset = before->first;
    size += before->second;
  }
  gaps_[offset] = size;
}

}  // namespace hmax
