#include "cpu/chord_filters.h"

#include <cmath>
#include <numeric>

namespace hmax::cpu {
namespace {

/// A LineProgram is quicker for smaller filters.
constexpr int kLeastSide = 13;
/// Filters that differ by less than this share of their length differ by float32 rounding.
constexpr double kRounding = 3e-7;

using Walk = ChordFilters::Walk;

/// The pixels of a walk's families, whose weights are still 0.
Walk lay_out(int side, int slant) {
  const Offset2 chord{slant, 1};
  const auto on_disc = [&](Offset2 at, int lag) {
    return std::hypot(at.y - lag, at.x + lag * slant) <= side / 2.0;
  };
  Walk walk{slant};
  for (int between = 0; between <= slant; ++between) {
    ChordFilters::Family& family = walk.families.emplace_back();
    std::array ends{Offset2{between, 0}, Offset2{0, -between}};
    for (; on_disc(ends[0], 0); ends = {ends[0] + chord, ends[1] - chord}) {
      ChordFilters::Extension& extension =
          family.extensions.emplace_back(ChordFilters::Extension{ends});
      for (int lag = side / 2; lag >= 0; --lag) {
        if (!on_disc(ends[0], -lag) || on_disc(ends[0] + chord, -lag)) continue;
        family.taps.push_back({{-lag, lag + between}});
        ++extension.taps;
      }
    }
  }
  return walk;
}

/// Gives a filter the weights of place `slot` in the walk, and says whether they make it.
bool fit(std::span<const float> filter, int side, Walk& walk, int slot) {
  std::vector<double> rest(filter.begin(), filter.end());
  for (double& value : rest) value -= filter.front();
  const auto place = [&](Offset2 end, int lag) {
    return (side / 2 + end.y - lag) * side + side / 2 + end.x + lag * walk.slant;
  };
  for (ChordFilters::Family& family : walk.families) {
    // A middle pixel meets itself.
    const Offset2 middle = family.extensions.front().ends[0];
    const double pivot = rest[place(middle, 0)];
    for (ChordFilters::Extension& extension : family.extensions) {
      const double weight = rest[place(extension.ends[0], 0)];
      extension.weights[slot] =
          static_cast<float>(extension.ends[0] == extension.ends[1] ? weight / 2 : weight);
    }
    for (ChordFilters::Tap& tap : family.taps) {
      tap.weights[slot] = static_cast<float>(rest[place(middle, tap.lags[0])] / pivot);
    }

    const ChordFilters::Tap* tap = family.taps.data();
    for (std::size_t length = 1; length <= family.extensions.size(); ++length) {
      for (const auto* last = tap + family.extensions[length - 1].taps; tap != last; ++tap) {
        for (const ChordFilters::Extension& extension :
             std::span(family.extensions).first(length)) {
          for (int i = 0; i < (tap->lags[0] == tap->lags[1] ? 2 : 4); ++i) {
            rest[place(extension.ends[i % 2], tap->lags[i / 2])] -=
                double{tap->weights[slot]} * extension.weights[slot];
          }
        }
      }
    }
  }
  return std::inner_product(rest.begin(), rest.end(), rest.begin(), 0.0) <=
         kRounding * kRounding *
             std::inner_product(filter.begin(), filter.end(), filter.begin(), 0.0);
}

/// Adds a member to the last of `walks`, or if that is full to a new one.
bool join(std::vector<Walk>& walks, const FilterGroup& group, int member, int slant) {
  const int side = group.shape.width;
  const bool has_room = !walks.empty() && walks.back().members.size() != 2;
  Walk walk = has_room ? walks.back() : lay_out(side, slant);
  if (!fit(group.filter(member), side, walk, static_cast<int>(walk.members.size()))) return false;
  walk.members.push_back(member);
  (has_room ? walks.back() : walks.emplace_back()) = std::move(walk);
  return true;
}

}  // namespace

std::optional<ChordFilters> ChordFilters::of(const FilterGroup& group, Response response) {
  const int side = group.shape.width;
  if (side < kLeastSide || side % 2 == 0 || group.shape != Extent3{1, side, side})
    return std::nullopt;
  ChordFilters filters{side, response, {}, {lay_out(side, 0)}};
  std::vector<Walk> slanted;
  for (int m = 0; m < group.size(); ++m) {
    filters.constants.push_back(group.filter(m).front());
    if (!join(filters.walks, group, m, 0) && !join(slanted, group, m, 1)) return std::nullopt;
  }
  if (slanted.empty()) return std::nullopt;
  filters.walks.insert(filters.walks.end(), slanted.begin(), slanted.end());
  return filters;
}

}  // namespace hmax::cpu
