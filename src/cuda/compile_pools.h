// The launches of a global pool.
#pragma once

#include <span>

#include "cuda/program.h"
#include "plan/plan.h"

namespace hmax::cuda {

/// A strip of a layer, and where its cells are.
struct StoredStrip {
  Strip strip;
  Slot cells;

  /// Of a band in its own memory.
  static StoredStrip in(const Layer& layer, const Strip& strip);
  /// Some units of the band, counted within `cells`.
  Window2 part_of(Window2 units) const {
    return {intersect(units.rows, strip.rows) - strip.rows.begin, units.columns};
  }
};

/// Each band whole, in its own memory.
std::vector<StoredStrip> whole_bands(const Layer& layer);

/// The numbers of `units` within their layer.
inline Units number_units(const Band& band, Window2 units) {
  return {unit_number(band, units.origin()), band.slot.extent.width};
}

class PoolWriter {
 public:
  PoolWriter(ProgramWriter& writer, const Plan& plan, const GlobalPoolStep& step);

  /// For a search, which updates the minima itself.
  PoolCells cells_of(const Area& area) const;
  /// Pools the next strips of the input.
  void add(std::span<const StoredStrip> strips);
  /// Writes the output, without its activation. `responses` are as in PoolOutputTask.
  void finish(const Response* responses);

 private:
  /// Calls `visit(area, strip)` for each area of the channel, cut to each strip that has some of
  /// it.
  template <class Visit>
  void for_each_part(int channel, std::span<const StoredStrip> strips, Visit visit) const;

  ProgramWriter& writer_;
  const Plan& plan_;
  const GlobalPoolStep& step_;
  const Layer& input_;
  const Layer& output_;
  std::vector<Interval> runs_;
  Table<int> cells_;
  InMinima<Argmin> minima_;
  InArena<Sum> sums_;
};

}  // namespace hmax::cuda
