// An exact search for the greatest dot response that measures few windows.
//
// A prepared window u, divided by its norm, and a filter f are each rounded to bytes: u = s (a + e)
// and f = t (q + g), where s and t are steps, a and q are integers, and e and g are what is lost.
// The windows that are searched together share a step. By Cauchy-Schwarz,
//
//     |u.f / (s t) - a.q|  <=  |e| |q + g| + |a| |g|,
//
// and all four lengths are measured. The integer products are exact. The window with the greatest
// is measured in float32, and then those that come within that margin of the best response so far.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/packed_filters.h"

namespace hmax::cpu {

/// Four bytes of a code.
using Quad = std::int32_t;

/// Filters that meet the windows together.
inline constexpr int kBytePanel = 2 * kPanel;
/// Windows that are rounded and searched together. A product is shifted left by so many bits,
/// which then hold its window's number.
inline constexpr int kWindowBits = 9;
inline constexpr int kMostByteWindows = 1 << kWindowBits;

/// Larger values and lengths are not rounded, as their squares near the end of float32.
inline constexpr float kMostOrdinary = 1e10F;

/// The greatest of each, over some windows.
struct WindowSizes {
  float value = 0;
  float norm = 0;
};

/// Windows as bytes.
struct ByteWindows {
  const Quad* quads = nullptr;  ///< [window][quad]
  int count = 0;
  int pitch = 0;
  float step = 1;
  float norm = 0;   ///< The greatest |a|.
  float error = 0;  ///< The greatest |e|.
};

struct DotScreen;

struct DotKernels {
  /// The longest that |a| and |q| may be.
  float most_norm;
  /// A window's bytes lie within `most_byte` of `zero`.
  int most_byte;
  int zero;
  /// Whether a lane has a 16-bit sum for each pair of its bytes, and not one for all four.
  bool in_halves;
  /// Of `count` rows, `pitch` apart and padded with zeros to whole panels, each times its scale.
  WindowSizes (*find_sizes)(const float* rows, const float* scales, int count, int pitch);
  /// Rounds such rows, for the step that `windows` has, and sets its other members.
  void (*round)(const float* rows, const float* scales, int pitch, Quad* quads,
                ByteWindows& windows);
  /// products[window][filter] for the panel from filter `first` on, and for each filter the
  /// greatest, shifted left by kWindowBits, plus its window.
  void (*multiply)(const ByteWindows& windows, const DotScreen& screen, int first, bool absolute,
                   std::int32_t* products, std::int32_t* greatest);
  /// Lists the places of the products that reach their filter's bar. Returns how many there are.
  int (*list)(const std::int32_t* products, int windows, const std::int32_t* bars,
              std::uint16_t* places);
  /// The float32 products for such places. Rows and filters are `pitch` apart.
  void (*measure)(const float* rows, const float* filters, int pitch,
                  std::span<const std::uint16_t> places, float* dots);

  // For a Competition, where filters compete for a window.
  /// products[window][filter] for all panels. A row has `pitch` of them.
  void (*multiply_all)(const ByteWindows& windows, const DotScreen& screen, bool absolute,
                       std::int32_t* products, int pitch);
  /// The place of the greatest of such a row.
  int (*strongest)(const std::int32_t* products, int count);
  /// Lists the places of those that reach the bar. Returns how many there are.
  int (*list_row)(const std::int32_t* products, int count, std::int32_t bar, std::int32_t* places);
  /// The float32 products of one window with some of the filters.
  void (*measure_row)(const float* window, const DotScreen& screen,
                      std::span<const std::int32_t> members, float* dots);
};

/// A group's filters as bytes.
struct DotScreen {
  /// With one step for all, the products of different filters can be compared.
  enum class Steps { own, shared };

  /// Whether a screen can work for this group, and would save time.
  static bool suits(const FilterGroup& group);
  /// `values` has `count` filters, each of `length` values.
  DotScreen(std::span<const float> values, int count, int length, Steps kind,
            const DotKernels& kernels);

  /// Of a float32 window or filter.
  int pitch = 0;
  int quads = 0;
  // Each of these is filled up to whole panels.
  std::vector<float> steps;
  std::vector<float> norms;   ///< |q + g|
  std::vector<float> errors;  ///< |g|
  HostBuffer<float> rows;     ///< [filter][pitch]
  HostBuffer<Quad> panels;    ///< [panel][quad][filter]
  /// What takes the windows' zero out of each filter's products.
  std::vector<std::int32_t> offsets;
};

/// The least integer product at which the true one may reach `wanted`, which is in steps. `norm`
/// and `error` are the filter's. The factors and the last term cover the rounding of the lengths,
/// of the response, and of these sums.
inline std::int32_t bar_for(float wanted, const ByteWindows& windows, int pitch, float norm,
                            float error) {
  const float of_norm = 1.001F * windows.error +
                        static_cast<float>(pitch + 16) * 0x1p-24F * (windows.norm + windows.error);
  const float margin = of_norm * norm + 1.001F * windows.norm * error + 2;
  return static_cast<std::int32_t>(std::min(std::max(wanted - margin, -1e9F), 1e9F));
}

/// The least step at which values of these sizes round to bytes of at most `most_byte`, and to
/// vectors no longer than the kernels allow.
float step_for(WindowSizes sizes, int most_byte, int length, const DotKernels& kernels);

}  // namespace hmax::cpu
