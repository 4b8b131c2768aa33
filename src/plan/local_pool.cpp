#include <algorithm>

#include "plan/builder.h"

namespace hmax {
namespace {

/// The pooling windows along one axis of the finest band pooled.
class PoolAxis {
 public:
  PoolAxis(PoolLayout layout, const Axis& fine, int size, int step)
      : layout_(layout), fine_(fine), size_(size), step_(step) {
    axis.count = count();
    axis.spacing = step * fine.spacing;
    axis.origin = layout == PoolLayout::centred
                      ? fine.centre(((fine.count - 1) - (axis.count - 1) * step) / 2.0)
                      : fine.centre((size - 1) / 2.0);
  }

  /// For every window, the stored units of `source` that it covers.
  std::vector<Interval> intervals(const Axis& source) const {
    std::vector<Interval> result(axis.count);
    for (int i = 0; i < axis.count; ++i) {
      const Interval units = intersect(covered(i, source), source.complete);
      if (!units.empty()) result[i] = units - source.known.begin;
    }
    return result;
  }

  /// The empty window of `cover_end` counts as known, if the one before it is.
  void keep_empty_end() {
    const int last = axis.count - 1;
    if (layout_ != PoolLayout::cover_end || last * step_ != fine_.count) return;
    if (axis.known.end == last) axis.complete.end = axis.known.end = axis.count;
  }

  Axis axis;

 private:
  int count() const {
    if (layout_ == PoolLayout::cover) return divide_up(fine_.count, step_);
    if (layout_ == PoolLayout::cover_end) return fine_.count > 0 ? fine_.count / step_ + 1 : 0;
    const int spare = fine_.count - size_;
    if (spare < 0) return 0;
    const int most = spare / step_ + 1;
    // Centred windows fall on whole units only if they leave the same number at both ends.
    const bool lopsided = step_ % 2 == 1 && (spare - (most - 1) * step_) % 2 == 1;
    return layout_ == PoolLayout::centred && lopsided ? most - 1 : most;
  }

  Interval covered(int i, const Axis& source) const {
    if (layout_ == PoolLayout::centred) {
      return within(source, axis.centre(i), size_ / 2.0 * fine_.spacing);
    }
    const auto scaled = [&](std::int64_t unit) {
      return static_cast<int>(unit * source.count / fine_.count);
    };
    return {scaled(i * step_), scaled(std::min(i * step_ + size_, fine_.count) - 1) + 1};
  }

  PoolLayout layout_;
  Axis fine_;
  int size_;
  int step_;
};

Interval fed_units(const std::vector<Interval>& intervals) {
  Interval fed;
  for (int i = 0; i < std::ssize(intervals); ++i) {
    if (!intervals[i].empty()) fed = hull(fed, {i, i + 1});
  }
  return fed;
}

void keep_only(std::vector<Interval>& intervals, Interval units) {
  intervals.resize(units.end);
  intervals.erase(intervals.begin(), intervals.begin() + units.begin);
}

}  // namespace

LocalPoolStep plan_local_pool(PlanBuilder& builder, int input, const LocalPool& pool,
                              LayerType type, Storage storage) {
  const Layer& layer = builder.plan.layers[input];
  const std::vector<Band>& inputs = layer.bands;
  LocalPoolStep step{
      .input = input, .reduction = keeping(layer.best), .average = pool.pooling.average()};
  std::vector<BandAxes> bands;
  for (int b = 0; b < type.bands; ++b) {
    const auto [first, end] = pool.bands_of(b);
    const int size = one_or_each(pool.size, b);
    PoolAxis rows(pool.layout, inputs[first].rows, size, one_or_each(pool.step, b));
    PoolAxis columns(pool.layout, inputs[first].columns, size, one_or_each(pool.step, b));

    std::vector<PoolSource>& sources = step.sources.emplace_back();
    for (int j = first; j < end; ++j) {
      PoolSource source{j, rows.intervals(inputs[j].rows), columns.intervals(inputs[j].columns)};
      const Window2 fed{fed_units(source.rows), fed_units(source.columns)};
      if (fed.empty()) continue;
      rows.axis.complete = rows.axis.known = hull(rows.axis.known, fed.rows);
      columns.axis.complete = columns.axis.known = hull(columns.axis.known, fed.columns);
      sources.push_back(std::move(source));
    }
    rows.keep_empty_end();
    columns.keep_empty_end();
    for (PoolSource& source : sources) {
      keep_only(source.rows, rows.axis.known);
      keep_only(source.columns, columns.axis.known);
    }
    bands.push_back({rows.axis, columns.axis});
  }
  step.output = builder.add_layer(type, layer.frame, bands, storage);
  return step;
}

}  // namespace hmax
