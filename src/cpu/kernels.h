// The vectorised routines, as a table that is filled for one instruction set at run time.
// Everything else in this folder is ordinary C++ that divides up the work and calls them.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "cpu/chord_filters.h"
#include "cpu/line_program.h"
#include "cpu/packed_filters.h"
#include "cpu/rows.h"
#include "cpu/scratch.h"
#include "cpu/search/dot_screen.h"
#include "cpu/search/screen.h"
#include "cpu/spectrum.h"
#include "plan/steps.h"

namespace hmax::cpu {

struct Range {
  float low = 0;
  float high = 0;
};

/// Taps written as total x[anchor] + sum of weight (x[index] - x[anchor]), the anchor being the
/// heaviest tap. A flat area then stays exactly flat, and searches can skip its equal windows.
struct AnchoredTaps {
  explicit AnchoredTaps(const Taps& plain);

  const Taps& taps;
  std::vector<int> anchor;
  std::vector<float> total;
  Interval reach;  ///< The source units that any tap reads.
};

/// Windows of one shape: `rows` runs of `length` floats, `pitch` apart, from each corner.
struct Windows {
  std::span<const float* const> corners;
  int rows = 0;
  int length = 0;
  std::int64_t pitch = 0;
};

/// Kernels read and write whole vectors. Unless a comment says "exactly", the arrays given to them
/// need kSlack floats after their end, and outputs may be overwritten that far.
struct Kernels {
  std::string instruction_set;

  /// Writes exactly the `rows` of `target`, which is as large as the taps make it.
  void (*resample)(HostView<const float> source, const AnchoredTaps& down,
                   const AnchoredTaps& across, bool clamp, Interval rows, HostView<float> target,
                   Scratch& scratch);
  Range (*extremes)(std::span<const float> values);
  /// Applies `match_range` to exactly these values.
  void (*stretch)(std::span<float> values, Range from, Range to);

  /// One row of a correlation, from the planes under its windows.
  /// Filter f goes to plane channels[f]. `lines` is the program's memory.
  void (*correlate_row)(const LineProgram& program, const Rows& windows,
                        std::span<const int> channels, const RowPlanes& out, float* lines);
  /// The same for all the windows in `cells`, which have a depth of 1.
  void (*correlate_chords)(const ChordFilters& filters, HostView<const float> cells,
                           std::span<const int> channels, const Rows& out, Scratch& scratch);
  /// The gain and offset of an Activation, on exactly these cells of this depth.
  void (*rescale)(std::span<float> cells, int depth, const Activation& how);
  /// Its power, on exactly these values.
  void (*raise)(std::span<float> values, const Activation& how);
  /// The `normalize`, `inhibit` and `compete` of an Activation, on a row of planes.
  void (*normalize_row)(const RowPlanes& row, const DivisiveNorm& how);
  void (*inhibit_row)(const RowPlanes& row, float level);
  void (*compete_row)(const RowPlanes& row, float level);
  /// `compete`, on exactly the channels of one cell.
  void (*compete)(std::span<float> cell, float level);
  /// An EnergyStep, on a row of planes.
  void (*group_lengths)(const RowPlanes& in, ChannelGroups groups, const RowPlanes& out);
  /// These read or write exactly one row of cells.
  void (*to_cells)(const RowPlanes& row, float* cells);
  void (*to_planes)(const float* cells, const RowPlanes& row);

  /// The best of each column of `count` rows.
  void (*pool_rows)(const float* first, std::int64_t pitch, int count, std::int64_t length,
                    Reduction reduction, float* out);
  /// Merges the best of each interval of `cells` into exactly one cell of `out`.
  void (*pool_columns)(const float* cells, int lanes, std::span<const Interval> columns,
                       Reduction reduction, float* out);

  /// Adds the term of each value to exactly as many sums.
  void (*add_terms)(std::span<const float> values, Average average, double* sums);
  /// Where sign values[i] is under least[i], takes it and notes the unit.
  void (*keep_cheapest)(std::span<const float> values, float sign, std::int32_t unit, float* least,
                        std::int32_t* winners);
  /// As Argmin::update, on exactly `count` of each.
  void (*merge_least)(const float* scores, const std::int32_t* units, int count, float* least,
                      std::int32_t* winners);

  /// out[window][filter] for the kPanel filters of one panel, exactly.
  void (*squared_distances)(const Windows& windows, const float* panel, float* out);
  void (*dot_products)(const Windows& windows, const float* panel, float* out);
  /// Turns such products into responses, with each window's scale, and times `sign`.
  void (*finish_dots)(float* dots, std::span<const float> scales, ResponseKind kind, float sign);
  /// Preparation::contrast on `count` windows of `length` values, each padded with zeros to
  /// `pitch`, the next whole panel.
  void (*normalize)(float* windows, int count, int pitch, int length, float contrast);
  float (*energy)(const float* window, int pitch);
  /// Where scores[window][filter] is under least[filter], takes it and notes units[window].
  void (*keep_least)(const float* scores, std::span<const std::int32_t> units, float* least,
                     std::int32_t* winners);
  /// The squared distance from each window to one filter in cell order, exactly.
  void (*measure)(const Windows& windows, const float* filter, float* out);
  /// out[4 y + x] for up to 4 rows of 4 windows, of a band stored as [y][channel][x].
  void (*sparse_distances)(const float* corner, int pitch, std::int64_t row_pitch, int height,
                           const SparseFilter& filter, float* out);
  /// Where the least of those for one row of windows is under `least`, takes it, and returns the
  /// first column that has it. Otherwise -1.
  int (*nearest_sparse)(const float* corner, int pitch, const SparseFilter& filter, int width,
                        float& least);

  /// out[i] = sum over t of weights[t] first[t stride + i].
  void (*combine)(const float* first, std::int64_t stride, std::span<const float> weights,
                  std::int64_t length, float* out);
  /// Adds to sums[f][w] the product of exactly `length` values from filters[f] and windows[w].
  void (*add_dots)(std::span<const float* const> windows, std::span<const float* const> filters,
                   int length, std::span<float* const> sums);
  /// Adds to sums[row][lane] the product of that row with panel[0 to length - 1][lane], exactly.
  void (*add_double_dots)(const double* rows, int count, int length, const double* panel,
                          double* sums, std::int64_t pitch);

  /// The one that a Spectrum needs for these kernels.
  std::unique_ptr<LaneFft> (*make_fft)();
  /// Leaves out the frequencies that none of the `filters` passes.
  void (*transform_plane)(HostView<const float> plane, std::span<const PackedGains> filters,
                          Spectrum& spectrum, Scratch& scratch);
  /// The rows of `result` start on whole panels.
  void (*filter_spectrum)(const Spectrum& spectrum, const PackedGains& gains,
                          const Samples& samples, HostView<float> result, Scratch& scratch);

  /// Null where the instruction set has no integer vectors to screen with.
  const ScreenKernels* screen;
  const DotKernels* dots;
};

/// Whether integer products may use VNNI, or Arm's dot products, where the processor has them.
enum class Products { fused, plain };

const Kernels& best_kernels(Products products = Products::fused);

}  // namespace hmax::cpu
