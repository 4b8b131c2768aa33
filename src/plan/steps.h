// The work that a back end does for one image, as tables. Kernels read them and do no geometry.
// `input` and `output` index Plan::layers. Positions count a band's stored units. Each step writes
// every element of its output's slots, with 0 in padding lanes.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "core/activation.h"
#include "core/response.h"
#include "model/filter_bank.h"
#include "model/plane_stages.h"
#include "model/readout.h"
#include "plan/vicinity.h"

namespace hmax {

/// Output i along an axis is the sum over t < count of weight[i count + t] times the source at
/// index[i count + t]. Every index is inside the source.
struct Taps {
  int count = 0;
  std::vector<int> index;
  std::vector<float> weight;
};

/// Makes one band from another, each channel alike. In order: the taps, the clamp, the range.
struct ResampleStep {
  Slot source;
  Slot target;
  Window2 units;  ///< The part of `target` that the taps make; the rest is `fill`.
  Taps rows;
  Taps columns;
  float fill = 0;
  bool clamp = false;  ///< To [0, 1].
  /// `match_range` from the result's extremes to this band's, over all channels. It is the target
  /// of an earlier step of the stage, which has no `range_like` itself.
  std::optional<Slot> range_like;
};

/// Copies channels of bands: with a border, so that filters only ever see whole windows; into
/// planes of their own, for filters that take one at a time; or side by side, for a join.
struct CopyStep {
  /// Where some channels of the source go. The last of a target's also clear its padding lanes.
  struct Target {
    Slot band;
    Interval channels;
    int first_channel = 0;  ///< In `band`.

    /// The lanes of a cell that it writes.
    HMAX_HD int lanes() const {
      const int depth = band.extent.depth;
      return first_channel + channels.size() == depth ? lanes_of(depth) - first_channel
                                                      : channels.size();
    }
  };
  struct Copy {
    Slot source;
    std::vector<Target> targets;
    std::vector<int> rows;  ///< For each row of a target, its row in the source or kOutside (0).
    std::vector<int> columns;
  };
  std::vector<Copy> copies;  ///< One for each band of `input`, unless this is a join.
  int input = kNoLayer;      ///< A join has several.
  int output = 0;
};

/// Changes a layer in place, for the stages whose other steps have no activation.
struct ActivationStep {
  int layer = 0;
  Activation activation;
};

/// Each channel of the output is the Euclidean length of a group of the input's, at the same unit.
struct EnergyStep {
  int input = 0;
  int output = 0;
  ChannelGroups groups;
  Activation activation;
};

/// One filter group applied to one band. Unit u reads the window whose corner is u + shift.
struct FilterPass {
  int group = 0;  ///< In Filter::applied_bank.
  int input_band = 0;
  int output_band = 0;
  Window2 units;  ///< Never empty.
  Offset2 shift;
  int first_channel = 0;  ///< Is added to those that the group writes.
  /// With Fusion::chains, the one channel that the filters take, if they do not take all.
  /// Otherwise each channel is an input band of its own.
  std::optional<int> input_channel;
};

/// The stage's FilterMethod says how. What no pass writes is 0. The passes of one output band
/// follow each other.
struct FilterStep {
  int input = 0;
  int output = 0;
  std::vector<FilterPass> passes;
  Activation activation;
};

/// One band's share in a pooled band: unit (y, x) takes rows[y] x columns[x] of it, which may be
/// empty. The begins and the ends of the intervals that are not empty never decrease.
struct PoolSource {
  int band = 0;
  std::vector<Interval> rows;
  std::vector<Interval> columns;
};

/// Reduces each channel on its own. A unit with no input is 0.
struct LocalPoolStep {
  int input = 0;
  int output = 0;
  Reduction reduction = Reduction::max;
  std::optional<Average> average;  ///< In place of the reduction, over all sources together.
  std::vector<std::vector<PoolSource>> sources;  ///< For each output band.
  Activation activation;
};

/// A rectangle of units that compete for the same output cells.
struct Area {
  int band = 0;
  Window2 units;   ///< Never empty.
  Interval cells;  ///< A range of GlobalPoolStep::cells.
};

/// Channel c of each output cell is the reduction over those of the channel's areas that list the
/// cell, or 0 if none does. A channel's areas are disjoint.
struct GlobalPoolStep {
  int input = 0;
  int output = 0;
  Reduction reduction = Reduction::max;
  /// In place of the reduction. Its sums go through the input's `strips_of` in order, and through
  /// each area's part of a strip row by row, so that they have the same bits on any number of
  /// threads, and whether or not the input is stored.
  std::optional<Average> average;
  /// For each channel, a range of `areas`. The channels of one filter group share theirs.
  std::vector<Interval> channel_areas;
  std::vector<Area> areas;
  /// Unit numbers in the output layer, which has no gaps between its bands: channel c of unit u is
  /// element u * lanes + c.
  std::vector<int> cells;
  /// If set there is one cell, and each channel takes only the part of its areas near its origin.
  std::optional<Vicinity> vicinity;
  std::shared_ptr<const FilterBank> bank;  ///< With a vicinity, for its origins.
  Activation activation;

  /// Before any vicinity cuts them.
  std::span<const Area> areas_of(int channel) const {
    return std::span(areas).subspan(channel_areas[channel].begin, channel_areas[channel].size());
  }

  /// Calls `visit` with each Area that a channel takes. `layer` is the input.
  template <class Visit>
  void for_each_area(const Layer& layer, int channel, Visit visit) const {
    for (Area area : areas_of(channel)) {
      if (vicinity) {
        const Origin origin = bank->origins[channel];
        if (!vicinity->reaches(area.band, origin.band)) continue;
        area.units =
            intersect(area.units, vicinity->around(layer.bands[area.band], origin.y, origin.x));
      }
      if (!area.units.empty()) visit(area);
    }
  }

  /// The channels, cut into runs that take the same areas.
  std::vector<Interval> channel_runs() const;
};

/// A filter and a global pool that reads it. This step neither reads nor writes `filter.output`; if
/// anything else needs that, a FilterStep of its own makes it. Each area lies within the units of
/// the pass for its band and its channel's group. Sizes are channels and `filter.activation` is
/// idle.
struct SearchStep {
  FilterStep filter;
  GlobalPoolStep pool;
};

/// A filter and global pools that need all of its responses: to average them, or because of its
/// activation. The responses are made and pooled a few strips at a time, and `filter.output` has no
/// memory.
struct StreamedStep {
  FilterStep filter;
  std::vector<GlobalPoolStep> pools;
};

/// Slides a classifier over each band, whose unknown units count too.
struct ReadoutStep {
  int input = 0;
  int output = 0;
  Readout readout;
};

/// For each row and each column of a padded plane, the input's that it holds.
struct Padding {
  std::vector<int> rows;
  std::vector<int> columns;

  Extent2 extent() const {
    return {static_cast<int>(rows.size()), static_cast<int>(columns.size())};
  }
};

struct ContrastStep {
  int input = 0;
  int output = 0;
  LocalContrast how;
  Padding padding;
};

struct FourierStep {
  int input = 0;
  int output = 0;
  Fourier how;
  Padding padding;
  /// Those of the padded plane that the output averages, `how.block` for each of its own.
  std::vector<int> rows;
  std::vector<int> columns;
};

struct WaveletStep {
  /// The window of unit u is `kept` + `first` + u `step`. It may reach outside the input.
  struct Grid {
    Offset2 first;
    int step = 1;
    Window2 kept;  ///< The part of a filter that any unit has over the input.
  };
  int input = 0;
  int output = 0;
  Wavelets how;
  std::vector<Grid> grids;  ///< For each output band.
};

struct FlattenStep {
  /// Stored value (d, y, x) goes to first + d stride.d + y stride.y + x stride.x. The rest is 0.
  struct Part {
    Slot source;
    std::int64_t first = 0;
    Offset3 stride;
  };
  int input = 0;
  Slot target;
  std::vector<Part> parts;

  template <class Real>
  void apply(Real* arena) const {
    Real* row = arena + target.offset;
    std::fill_n(row, target.size(), Real{0});
    for (const auto& [source, first, stride] : parts) {
      const HostView<Real> band = source.in(arena);
      for (int y = 0; y < band.extent.height; ++y) {
        for (int x = 0; x < band.extent.width; ++x) {
          for (int d = 0; d < band.extent.depth; ++d)
            row[first + d * stride.d + y * stride.y + x * stride.x] = band.cell(y, x)[d];
        }
      }
    }
  }
};

struct Step {
  int stage = 0;  ///< Index in the model (the filter's, if fused), or kInputStage.
  std::variant<ResampleStep, CopyStep, ActivationStep, EnergyStep, FilterStep, LocalPoolStep,
               GlobalPoolStep, SearchStep, StreamedStep, ReadoutStep, ContrastStep, FourierStep,
               WaveletStep, FlattenStep>
      work;
};

}  // namespace hmax
