#include <algorithm>

#include "plan/builder.h"

namespace hmax {
namespace {

/// The valid units of some channels in one band.
struct Valid {
  int band;
  Window2 units;
};

/// Part `k` of `parts` nearly equal ones. Where there are too few units, parts share them.
Interval part_of(Interval units, int k, int parts) {
  const auto cut = [&](std::int64_t i) {
    return units.begin + static_cast<int>((2 * i * units.size() + parts) / (2 * parts));
  };
  if (cut(k) < cut(k + 1)) return {cut(k), cut(k + 1)};
  const int middle = units.begin + (2 * k + 1) * units.size() / (2 * parts);
  return {middle, middle + 1};
}

/// Splits `units` wherever a part of any grid begins or ends.
std::vector<Interval> pieces_of(Interval units, const std::vector<int>& grids) {
  std::vector<int> cuts;
  for (const int grid : grids) {
    for (int k = 0; k < grid; ++k) {
      const Interval part = part_of(units, k, grid);
      cuts.insert(cuts.end(), {part.begin, part.end});
    }
  }
  std::ranges::sort(cuts);
  std::vector<Interval> pieces;
  for (std::size_t i = 1; i < cuts.size(); ++i) {
    if (cuts[i - 1] < cuts[i]) pieces.push_back({cuts[i - 1], cuts[i]});
  }
  return pieces;
}

Interval add_cells(GlobalPoolStep& step, Window2 units, Offset2 at, const std::vector<int>& grids) {
  const int begin = static_cast<int>(step.cells.size());
  int first_cell = 0;
  for (const int grid : grids) {
    for (int y = 0; y < grid; ++y) {
      if (!part_of(units.rows, y, grid).contains(at.y)) continue;
      for (int x = 0; x < grid; ++x) {
        if (part_of(units.columns, x, grid).contains(at.x)) {
          step.cells.push_back(first_cell + y * grid + x);
        }
      }
    }
    first_cell += grid * grid;
  }
  return {begin, static_cast<int>(step.cells.size())};
}

Interval add_grid_areas(GlobalPoolStep& step, const std::vector<Valid>& valid,
                        const std::vector<int>& grids) {
  const int begin = static_cast<int>(step.areas.size());
  for (const auto& [band, units] : valid) {
    const std::vector<Interval> all_columns = pieces_of(units.columns, grids);
    for (const Interval rows : pieces_of(units.rows, grids)) {
      for (const Interval columns : all_columns) {
        const Window2 piece{rows, columns};
        step.areas.push_back({band, piece, add_cells(step, units, piece.origin(), grids)});
      }
    }
  }
  return {begin, static_cast<int>(step.areas.size())};
}

/// For each group of channels, where it has values. All channels are one group unless they come
/// straight from filters of mixed sizes.
std::vector<std::vector<Valid>> valid_units(const Layer& input, PooledFilter source) {
  std::vector<std::vector<Valid>> groups(1);
  if (source.filter != nullptr) {
    const bool by_group = source.filter->filters_are_channels();
    if (by_group) groups.resize(source.filter->bank->groups().size());
    for (const FilterPass& pass : source.step->passes) {
      if (pass.first_channel > 0) continue;
      groups[by_group ? pass.group : 0].push_back({pass.output_band, pass.units});
    }
    return groups;
  }
  for (int b = 0; b < std::ssize(input.bands); ++b) {
    const Window2 units = input.bands[b].complete() - input.bands[b].known().origin();
    if (!units.empty()) groups[0].push_back({b, units});
  }
  return groups;
}

}  // namespace

std::vector<Interval> GlobalPoolStep::channel_runs() const {
  std::vector<Interval> runs;
  for (int c = 0; c < std::ssize(channel_areas); ++c) {
    if (c == 0 || vicinity || channel_areas[c] != channel_areas[c - 1]) runs.push_back({c, c});
    ++runs.back().end;
  }
  return runs;
}

GlobalPoolStep plan_global_pool(PlanBuilder& builder, int input, const GlobalPool& pool,
                                LayerType type, PooledFilter source) {
  const Layer& layer = builder.plan.layers[input];
  GlobalPoolStep step{
      .input = input, .reduction = keeping(layer.best), .average = pool.pooling.average()};
  const auto groups = valid_units(layer, source);
  const auto group_of = [&](int c) {
    return groups.size() == 1 ? 0 : source.filter->bank->group_of(c);
  };

  std::vector<Interval> shared;
  shared.reserve(groups.size());
  for (const auto& valid : groups) shared.push_back(add_grid_areas(step, valid, pool.grids));
  step.channel_areas.reserve(type.depth);
  for (int c = 0; c < type.depth; ++c) step.channel_areas.push_back(shared[group_of(c)]);
  if (pool.radius) {
    step.vicinity = {layer.frame, *pool.radius, pool.scale_radius};
    step.bank = source.filter->bank;
  }

  std::vector<BandAxes> bands;
  for (const int grid : pool.grids) {
    const auto axis = [&](const FrameAxis& frame) {
      return whole_axis(grid, frame.size / grid / 2, frame.size / grid);
    };
    bands.push_back({axis(layer.frame.rows), axis(layer.frame.columns)});
  }
  step.output = builder.add_layer(type, layer.frame, bands, Storage::gapless);
  return step;
}

}  // namespace hmax
