#include <algorithm>
#include <limits>

#include "plan/builder.h"

namespace hmax {
namespace {

/// One axis of one output band, for the filter sides that share the band.
struct FilterAxis {
  Axis axis;
  std::vector<Interval> units;  ///< For each side, in the numbering of `axis`.
  std::vector<int> shifts;      ///< From such a unit to its window among the stored input units.
};

/// All sides share the grid of the smallest, and their windows are centred on its windows.
FilterAxis inside(const Axis& input, const std::vector<int>& sides) {
  const int least = std::ranges::min(sides);
  FilterAxis result{{.count = std::max(0, input.count - least + 1),
                     .complete = {0, std::numeric_limits<int>::max()},
                     .origin = input.centre((least - 1) / 2.0),
                     .spacing = input.spacing}};
  for (const int side : sides) {
    const int lead = (side - least + 1) / 2;
    const Interval units = Interval{input.complete.begin, input.complete.end - side + 1} + lead;
    result.units.push_back(units);
    result.shifts.push_back(-lead - input.known.begin);
    if (!units.empty()) result.axis.known = hull(result.axis.known, units);
    result.axis.complete = intersect(result.axis.complete, units);
  }
  return result;
}

int margin_before(int side) {
  return (side - 1) / 2;
}

/// One unit for each input unit. The input was padded for filters of side `widest`.
FilterAxis padded(const Axis& input, const std::vector<int>& sides, int widest, bool keep_borders) {
  const double off_centre = std::ranges::min(sides) % 2 == 0 ? 0.5 : 0;
  const Interval all = input.complete;
  FilterAxis result{{input.count, all, all, input.centre(off_centre), input.spacing}};
  for (const int side : sides) {
    // One more unit is cleared at the start than at the end, as in Serre's code.
    const Interval inner{all.begin + margin_before(side) + 1, all.end - side / 2};
    result.units.push_back(keep_borders ? all : inner);
    result.shifts.push_back(margin_before(widest) - margin_before(side) - all.begin);
  }
  return result;
}

std::vector<int> pad_table(const Axis& input, int widest, Address address) {
  std::vector<int> table;
  const int size = input.complete.size();
  for (int i = -margin_before(widest); size > 0 && i < size + widest / 2; ++i) {
    const int unit = resolve(address, i, size);
    table.push_back(unit == kOutside ? kOutside : unit + input.complete.begin - input.known.begin);
  }
  return table;
}

/// Returns the padded layer.
int plan_padding(PlanBuilder& builder, const Layer& input, Extent2 widest, Address address,
                 int stage) {
  Plan& plan = builder.plan;
  PadStep step;
  std::vector<BandAxes> bands;
  for (const Band& band : input.bands) {
    const PadStep::Copy& copy = step.copies.emplace_back(
        PadStep::Copy{.source = band.slot,
                      .rows = pad_table(band.rows, widest.height, address),
                      .columns = pad_table(band.columns, widest.width, address)});
    bands.push_back({whole_axis(static_cast<int>(copy.rows.size()), 0, 1),
                     whole_axis(static_cast<int>(copy.columns.size()), 0, 1)});
  }
  const int layer = builder.add_layer({.depth = input.depth}, input.frame, bands, Storage::aligned);
  for (int b = 0; b < std::ssize(bands); ++b) step.copies[b].target = plan.slot(layer, b);
  plan.steps.push_back({stage, std::move(step)});
  return layer;
}

/// Groups whose responses are the channels of one output band.
struct GroupSet {
  std::vector<int> groups;
  std::vector<int> heights;
  std::vector<int> widths;
};

std::vector<GroupSet> group_sets(const Filter& filter) {
  std::vector<GroupSet> sets;
  for (int g = 0; g < std::ssize(filter.bank->groups()); ++g) {
    if (g == 0 || filter.sizes_as == SizesAs::bands) sets.emplace_back();
    sets.back().groups.push_back(g);
    sets.back().heights.push_back(filter.bank->groups()[g].shape.height);
    sets.back().widths.push_back(filter.bank->groups()[g].shape.width);
  }
  return sets;
}

}  // namespace

FilterStep plan_filter(PlanBuilder& builder, int input, const Filter& filter, LayerType type,
                       int stage, Storage storage) {
  const Layer source = builder.plan.layers[input];
  const std::vector<Band>& inputs = source.bands;
  Extent2 widest;
  for (const FilterGroup& group : filter.bank->groups()) {
    widest = {std::max(widest.height, group.shape.height),
              std::max(widest.width, group.shape.width)};
  }
  FilterStep step{.input = input};
  if (filter.address != Address::none)
    step.input = plan_padding(builder, source, widest, filter.address, stage);
  const auto plan_axis = [&](const Axis& axis, const std::vector<int>& sides, int widest_side) {
    return filter.address == Address::none ? inside(axis, sides)
                                           : padded(axis, sides, widest_side, filter.keep_borders);
  };

  const std::vector<GroupSet> sets = group_sets(filter);
  std::vector<BandAxes> bands;
  for (int b = 0; b < std::ssize(inputs); ++b) {
    for (const GroupSet& set : sets) {
      const FilterAxis rows = plan_axis(inputs[b].rows, set.heights, widest.height);
      const FilterAxis columns = plan_axis(inputs[b].columns, set.widths, widest.width);
      const Offset2 stored{rows.axis.known.begin, columns.axis.known.begin};
      for (int i = 0; i < std::ssize(set.groups); ++i) {
        const Window2 units{rows.units[i], columns.units[i]};
        if (units.empty()) continue;
        step.passes.push_back({set.groups[i], b, static_cast<int>(bands.size()), units - stored,
                               Offset2{rows.shifts[i], columns.shifts[i]} + stored});
      }
      bands.push_back({rows.axis, columns.axis});
    }
  }
  step.output = builder.add_layer(type, source.frame, bands, storage);
  return step;
}

}  // namespace hmax
