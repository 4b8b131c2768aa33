#include "cuda/pack_folds.h"

#include <array>
#include <utility>

namespace hmax::cuda {
namespace {

constexpr int kNoPart = -1;
using SweptParts = std::array<int, 4>;

float4 as_float4(const std::array<float, 4>& values) {
  return {values[0], values[1], values[2], values[3]};
}

void append_weights(const FoldedFilters& filters, const SweptParts& parts,
                    std::vector<float4>& weights) {
  for (int x = 0; x < filters.quarter.width; ++x) {
    for (int y = 0; y < filters.quarter.height; ++y) {
      std::array<float, 4> tap{};
      for (int i = 0; i < 4; ++i) {
        if (parts[i] != kNoPart)
          tap[i] = filters.parts[parts[i]].weights[y * filters.quarter.width + x];
      }
      weights.push_back(as_float4(tap));
    }
  }
}

Interval append_uses(const FoldedFilters& filters, const SweptParts& parts,
                     std::vector<PartUse>& uses) {
  const auto begin = static_cast<int>(uses.size());
  for (int member = 0; member < std::ssize(filters.filters); ++member) {
    std::array<float, 4> signs{};
    for (const FoldedFilters::Term& term : filters.filters[member]) {
      for (int i = 0; i < 4; ++i) signs[i] += parts[i] == term.part ? term.sign : 0;
    }
    if (signs != std::array<float, 4>{}) uses.push_back({as_float4(signs), member});
  }
  return {begin, static_cast<int>(uses.size())};
}

/// The parts of one channel that a half turn does or does not negate, as those that are even across
/// and those that are odd.
std::array<std::vector<int>, 2> parts_of(const FoldedFilters& filters, int channel,
                                         bool turns_over) {
  std::array<std::vector<int>, 2> found;
  for (int p = 0; p < std::ssize(filters.parts); ++p) {
    const FoldedFilters::Part& part = filters.parts[p];
    if (part.channel == channel && (part.odd_down != part.odd_across) == turns_over)
      found[part.odd_across ? 1 : 0].push_back(p);
  }
  return found;
}

}  // namespace

Folds pack_folds(const FoldedFilters& filters, Uploads& uploads) {
  std::vector<Sweep> sweeps;
  std::vector<float4> weights;
  std::vector<PartUse> uses;
  for (int channel = 0; channel < filters.depth; ++channel) {
    bool lacks_energy = is_normalized(filters.response.kind);
    for (const bool turns_over : {false, true}) {
      auto [even, odd] = parts_of(filters, channel, turns_over);
      // A channel that no filter weighs still counts in the energy.
      while (!even.empty() || !odd.empty() || (turns_over && lacks_energy)) {
        const int even_parts = even.size() >= odd.size() + 2 ? 3 : 2;
        SweptParts parts;
        for (int i = 0; i < 4; ++i) {
          std::vector<int>& waiting = i < even_parts ? even : odd;
          parts[i] = waiting.empty() ? kNoPart : waiting.back();
          if (!waiting.empty()) waiting.pop_back();
        }
        append_weights(filters, parts, weights);
        sweeps.push_back({even_parts, turns_over ? -1.0F : 1.0F, append_uses(filters, parts, uses),
                          channel, std::exchange(lacks_energy, false)});
      }
    }
  }
  if (sweeps.empty()) return {};
  return {static_cast<int>(sweeps.size()), uploads.add(sweeps), uploads.add(weights),
          uploads.add(uses)};
}

}  // namespace hmax::cuda
