#include "plan/plan.h"

#include <algorithm>
#include <cassert>

namespace hmax {
namespace {

std::span<const GlobalPoolStep> global_pools_of(const Step& step) {
  if (const auto* pool = std::get_if<GlobalPoolStep>(&step.work)) return {pool, 1};
  if (const auto* search = std::get_if<SearchStep>(&step.work)) return {&search->pool, 1};
  if (const auto* streamed = std::get_if<StreamedStep>(&step.work)) return streamed->pools;
  return {};
}

}  // namespace

Origin origin_of(const Layer& layer, int band, Offset2 corner, Extent2 window) {
  const auto fraction = [](const Axis& axis, const FrameAxis& frame, int first, int side) {
    return static_cast<float>(axis.centre(first + (side - 1) / 2.0) / frame.size);
  };
  return {band, fraction(layer.bands[band].rows, layer.frame.rows, corner.y, window.height),
          fraction(layer.bands[band].columns, layer.frame.columns, corner.x, window.width)};
}

std::vector<Strip> strips_of(const Layer& layer, std::int64_t size) {
  std::vector<Strip> all;
  for (int b = 0; b < std::ssize(layer.bands); ++b) {
    const Slot& slot = layer.bands[b].slot;
    if (slot.extent.empty()) continue;
    const int height = slot.extent.height;
    for (const Interval rows : strips({0, height}, slot.size() / height, size))
      all.push_back({b, rows});
  }
  return all;
}

bool Plan::is_deferred(const Step& step) const {
  return std::ranges::any_of(layers, [&](const Layer& layer) {
    return layer.streamed_by && &steps[*layer.streamed_by] == &step;
  });
}

int Plan::first_stage(const Step& step) const {
  const auto input_of = [](const auto& work) {
    if constexpr (requires { work.input; }) return work.input;
    return kNoLayer;
  };
  const int source = std::visit(input_of, step.work);
  if (source == kNoLayer || !layers[source].streamed_by) return step.stage;
  return first_stage(steps[*layers[source].streamed_by]);
}

std::int64_t Plan::row_offset(int index) const {
  std::int64_t offset = 0;
  for (int i = 0; i < index; ++i) offset += exported(i).export_size();
  return offset;
}

void Plan::unpack(int index, const float* packed, std::span<float> row) const {
  assert(std::ssize(row) == row_size());
  const Layer& layer = exported(index);
  float* out = row.data() + row_offset(index);
  for (const Band& band : layer.bands) {
    const Extent3 extent = band.extent();
    const Offset2 corner = band.known().origin();
    const auto known =
        HostView<const float>::dense(packed + (band.slot.offset - layer.offset), band.slot.extent);
    if (known.extent != extent) std::fill_n(out, extent.size(), 0.0F);
    const std::int64_t plane = extent.plane().size();
    for (int y = 0; y < known.extent.height; ++y) {
      for (int x = 0; x < known.extent.width; ++x) {
        const float* cell = known.cell(y, x);
        float* first = out + extent.index({0, corner.y + y, corner.x + x});
        for (int d = 0; d < extent.depth; ++d) first[d * plane] = cell[d];
      }
    }
    out += extent.size();
  }
}

const GlobalPoolStep* Plan::matching_pool() const {
  if (matching_layer == kNoLayer) return nullptr;
  for (const Step& step : steps) {
    for (const GlobalPoolStep& pool : global_pools_of(step)) {
      if (pool.output == matching_layer) return &pool;
    }
  }
  return nullptr;
}

std::int64_t Plan::winners_size() const {
  return matching_layer != kNoLayer ? layers[matching_layer].size : 0;
}

std::vector<std::optional<Match>> Plan::locate(std::span<const std::int32_t> winners) const {
  assert(matching_pool() != nullptr && std::ssize(winners) == winners_size());
  const std::vector<Band>& inputs = layers[matching_pool()->input].bands;
  const Frame& input_frame = layers[matching_pool()->input].frame;
  const auto match_of = [&](std::int32_t unit) -> std::optional<Match> {
    if (unit == kNoWinner) return std::nullopt;
    const auto band = std::ranges::upper_bound(inputs, unit, {}, &Band::first_unit) - 1;
    const std::int64_t y = (unit - band->first_unit) / band->slot.extent.width;
    const std::int64_t x = (unit - band->first_unit) % band->slot.extent.width;
    const auto pixel = [](const FrameAxis& frame, const Axis& axis, std::int64_t stored) {
      return static_cast<float>(frame.to_image(axis.centre(axis.known.begin + stored)) - 0.5);
    };
    return Match{static_cast<int>(band - inputs.begin()), pixel(input_frame.rows, band->rows, y),
                 pixel(input_frame.columns, band->columns, x)};
  };

  const Layer& pooled = layers[matching_layer];
  std::vector<std::optional<Match>> matches;
  matches.reserve(pooled.export_size());
  for (const Band& band : pooled.bands) {
    for (int d = 0; d < pooled.depth; ++d) {
      for (std::int64_t i = 0; i < band.slot.extent.plane().size(); ++i) {
        matches.push_back(match_of(winners[(band.first_unit + i) * lanes_of(pooled.depth) + d]));
      }
    }
  }
  return matches;
}

}  // namespace hmax
