// A correlation as a list of sums over lines of pixels, which makes one row of every filter.
//
// FoldedFilters splits filters into parts that are even or odd along each axis. A part is then made
// in two passes. The pass down sums the rows under the window, weighted by a profile, into a line.
// The pass across sums shifted lines. Both add a row or a column to its mirror image before they
// multiply. What the profiles are is a matter of cost: see factorizations.h.
//
// Every window is summed afresh, in the same order. A running sum or an FFT would give equal
// windows unequal bits, and in float32 be wrong beside black areas, where S1 divides by the energy.
#pragma once

#include <array>
#include <cstdint>
#include <variant>
#include <vector>

#include "model/folded_filters.h"

namespace hmax::cpu {

/// What a sum makes of a value and its mirror image.
enum class Pairing { add, subtract, squares };

/// Sums that share their loads.
inline constexpr int kMostSums = 4;
/// For each of them, the place of a line among all lines, in floats; or kNoLine.
using Lines = std::array<int, kMostSums>;
inline constexpr int kNoLine = -1;
inline constexpr Lines kNoLines{kNoLine, kNoLine, kNoLine, kNoLine};

/// Sums of pairs of rows of one channel, from the middle of the window outwards.
struct SumsDown {
  struct Row {
    std::array<float, kMostSums> weights{};
    Lines stores = kNoLines;  ///< Where the sums go as they are after this pair.
  };

  Pairing pairing = Pairing::add;
  int count = 1;
  int channel = 0;
  int first_row = 0;  ///< Counted from the middle.
  std::vector<Row> rows;
};

/// Sums of pairs of shifted lines.
struct SumsAcross {
  struct Tap {
    std::array<int, 2> places{};
    std::array<float, kMostSums> weights{};
  };

  Pairing pairing = Pairing::add;
  int count = 1;
  int overhang = 0;         ///< How many more columns it makes than there are windows.
  Lines starts = kNoLines;  ///< What the sums start from, if not from 0.
  Lines stores = kNoLines;
  std::vector<Tap> taps;
};

using LineSums = std::variant<SumsDown, SumsAcross>;

struct LineProgram {
  /// Windows at a time, so that the lines stay in the cache.
  static constexpr int kMostColumns = 320;

  explicit LineProgram(const FoldedFilters& folded);

  /// The floats that running it takes: the lines, and one more for the scales.
  std::int64_t memory_size() const { return std::int64_t{lines + 1} * pitch; }

  Extent2 shape;
  Response response;
  int pitch = 0;  ///< From one line to the next.
  int lines = 0;
  std::vector<LineSums> sums;  ///< In order.
  /// Part p ends up in line p.
  std::vector<std::vector<FoldedFilters::Term>> filters;
  /// For a normalised response, the lines that add up to each window's energy.
  std::vector<FoldedFilters::Term> energy;
};

}  // namespace hmax::cpu
