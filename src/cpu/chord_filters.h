// Large Gabor filters at a cost in their side, and not their area.
//
// At 0, 45, 90 and 135 degrees, an even Gabor filter is a constant plus a(t) b(j) on a disc, where
// j runs along a chord of the disc and t counts the chords. Around one pixel, the sums of b times
// the image over ever longer chords give the response of every chord, in one pass. Each is then
// added, times a(t), to the windows that have such a chord there.
//
// A walk visits pixels one after another along t. It takes horizontal chords going down, or
// diagonal ones going down and to the left, and so its vector lanes always add to the same lanes of
// other rows.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "model/model.h"

namespace hmax::cpu {

struct ChordFilters {
  /// A walk makes two filters at once.
  using Weights = std::array<float, 2>;

  /// Adds the chord so far to two windows, which are so many steps further on, or to one if
  /// those are the same. A family's taps go inwards, a step at a time.
  struct Tap {
    std::array<int, 2> lags;
    Weights weights;
  };

  /// Lengthens the chord by two pixels, which lie at these offsets from the walk's.
  struct Extension {
    std::array<Offset2, 2> ends;
    Weights weights;
    int taps = 0;  ///< How many of the family's follow it.
  };

  /// The chords of every length through one point. Diagonal ones need two families, as every other
  /// chord passes between the walk's pixels.
  struct Family {
    std::vector<Extension> extensions;
    std::vector<Tap> taps;
  };

  struct Walk {
    int slant = 0;  ///< How far left each step goes: 0 or 1.
    std::vector<int> members;
    std::vector<Family> families;
  };

  /// Nothing unless every filter of the group has that form, to within the rounding of float32, and
  /// some are diagonal. A LineProgram serves upright ones as well.
  static std::optional<ChordFilters> of(const FilterGroup& group, Response response);

  int side = 0;
  Response response;
  std::vector<float> constants;  ///< Of each member.
  /// The first is upright, and also sums each window's pixels and their squares.
  std::vector<Walk> walks;
};

}  // namespace hmax::cpu
