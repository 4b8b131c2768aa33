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

/// Without their borders, all windows lie inside the band.
bool needs_padding(const Filter& filter) {
  return filter.address != Address::none && filter.keep_borders;
}

/// One unit for each input unit. Any padding is for filters of side `widest`.
FilterAxis padded(const Axis& input, const std::vector<int>& sides, int widest, bool keep_borders) {
  const int first = keep_borders ? input.complete.begin - margin_before(widest) : input.known.begin;
  const double off_centre = std::ranges::min(sides) % 2 == 0 ? 0.5 : 0;
  const Interval all = input.complete;
  FilterAxis result{{input.count, all, all, input.centre(off_centre), input.spacing}};
  for (const int side : sides) {
    // One more unit is cleared at the start than at the end, as in Serre's code.
    const Interval inner{all.begin + margin_before(side) + 1, all.end - side / 2};
    result.units.push_back(keep_borders ? all : inner);
    result.shifts.push_back(-margin_before(side) - first);
  }
  return result;
}

std::vector<int> pad_table(const Axis& input, int widest, const Filter& filter) {
  if (!needs_padding(filter)) return unmoved(input.known.size());
  std::vector<int> table;
  const int size = input.complete.size();
  for (int i = -margin_before(widest); size > 0 && i < size + widest / 2; ++i) {
    const int unit = resolve(filter.address, i, size);
    table.push_back(unit == kOutside ? kOutside : unit + input.complete.begin - input.known.begin);
  }
  return table;
}

/// The filter sizes, by their groups in the bank, that meet one band of the input.
Interval sizes_for(const Filter& filter, int band) {
  if (filter.sizes_as == SizesAs::matched) return {band, band + 1};
  return {0, static_cast<int>(filter.bank->groups().size())};
}

/// The heights and the widths that the windows of some sizes reach over.
struct Sides {
  Sides(const Filter& filter, Interval sizes) {
    for (int g = sizes.begin; g < sizes.end; ++g) {
      const Extent2 reach = filter.reach_of(filter.bank->groups()[g].shape);
      heights.push_back(reach.height);
      widths.push_back(reach.width);
    }
  }
  Extent2 widest() const { return {std::ranges::max(heights), std::ranges::max(widths)}; }

  std::vector<int> heights;
  std::vector<int> widths;
};

/// Whether each band of the input becomes a band of depth 1 for each channel. A chain hands on rows
/// channel by channel anyway.
bool splits_channels(const Filter& filter, Storage copy) {
  return filter.channels != ChannelUse::together && copy != Storage::streamed;
}

/// Returns a layer that has the input with its padding.
int plan_copy(PlanBuilder& builder, int source, const Filter& filter, int stage, Storage storage) {
  Plan& plan = builder.plan;
  const Layer input = plan.layers[source];
  const int planes = splits_channels(filter, storage) ? input.depth : 1;
  const int depth = input.depth / planes;
  CopyStep step{.input = source};
  std::vector<BandAxes> bands;
  for (int b = 0; b < std::ssize(input.bands); ++b) {
    const Band& band = input.bands[b];
    const Extent2 widest = Sides(filter, sizes_for(filter, b)).widest();
    const CopyStep::Copy& copy = step.copies.emplace_back(
        CopyStep::Copy{.source = band.slot,
                       .rows = pad_table(band.rows, widest.height, filter),
                       .columns = pad_table(band.columns, widest.width, filter)});
    bands.insert(bands.end(), planes,
                 {whole_axis(static_cast<int>(copy.rows.size()), 0, 1),
                  whole_axis(static_cast<int>(copy.columns.size()), 0, 1)});
  }
  const int layer = step.output = builder.add_layer({.depth = depth}, input.frame, bands, storage);
  for (int b = 0; b < std::ssize(bands); ++b)
    step.copies[b / planes].targets.push_back(
        {plan.slot(layer, b), Interval{0, depth} + b % planes});
  plan.steps.push_back({stage, std::move(step)});
  return layer;
}

/// `pass` is for one size on one band of an input of this depth, as if all channels went together.
void add_passes(FilterStep& step, const Filter& filter, FilterPass pass, int depth, Storage copy) {
  if (filter.channels == ChannelUse::together) return step.passes.push_back(pass);
  const int members = filter.bank->groups()[pass.group].size();
  const bool matched = filter.channels == ChannelUse::matched;
  for (int c = 0; c < depth; ++c) {
    FilterPass& own = step.passes.emplace_back(pass);
    if (splits_channels(filter, copy)) {
      own.input_band = pass.input_band * depth + c;
    } else {
      own.input_channel = c;
    }
    own.first_channel = matched ? c : c * members;
    if (matched) own.group = pass.group * members + c / (depth / members);
  }
}

}  // namespace

FilterStep plan_filter(PlanBuilder& builder, int input, const Filter& filter, LayerType type,
                       int stage, Storage copy, Storage storage) {
  const Layer source = builder.plan.layers[input];
  FilterStep step{.input = input};
  if (needs_padding(filter) || splits_channels(filter, copy))
    step.input = plan_copy(builder, input, filter, stage, copy);
  const auto plan_axis = [&](const Axis& axis, const std::vector<int>& sides, int widest_side) {
    return filter.address == Address::none ? inside(axis, sides)
                                           : padded(axis, sides, widest_side, filter.keep_borders);
  };

  std::vector<BandAxes> bands;
  for (int b = 0; b < std::ssize(source.bands); ++b) {
    const Interval sizes = sizes_for(filter, b);
    const Extent2 widest = Sides(filter, sizes).widest();
    const int sharing = filter.sizes_as == SizesAs::channels ? sizes.size() : 1;
    for (int first = sizes.begin; first < sizes.end; first += sharing) {
      const Sides sides(filter, {first, first + sharing});
      const FilterAxis rows = plan_axis(source.bands[b].rows, sides.heights, widest.height);
      const FilterAxis columns = plan_axis(source.bands[b].columns, sides.widths, widest.width);
      const Offset2 stored{rows.axis.known.begin, columns.axis.known.begin};
      for (int i = 0; i < sharing; ++i) {
        const Window2 units{rows.units[i], columns.units[i]};
        if (units.empty()) continue;
        add_passes(step, filter,
                   {first + i, b, static_cast<int>(bands.size()), units - stored,
                    Offset2{rows.shifts[i], columns.shifts[i]} + stored},
                   source.depth, copy);
      }
      bands.push_back({rows.axis, columns.axis});
    }
  }
  step.output = builder.add_layer(type, source.frame, bands, storage);
  return step;
}

}  // namespace hmax
