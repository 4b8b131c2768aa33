// Global pools that see every value of their input, a strip at a time.
#include <algorithm>
#include <deque>
#include <mutex>

#include "cpu/argmin.h"
#include "cpu/chain.h"

namespace hmax::cpu {
namespace {

/// Few values outlast a competition, so its strips can be taller, and cut fewer areas.
constexpr std::int64_t kSparseStripSize = 1 << 21;

/// Whether the layer is stored or not, it has the same.
std::int64_t strip_size_of(const Context& context, int layer) {
  const std::vector<int>& layers = context.plan.stage_layers;
  const auto stage = std::ranges::find(layers, layer);
  const PackedStage* filters =
      stage != layers.end() ? context.stages[stage - layers.begin()].get() : nullptr;
  return filters != nullptr && filters->competes() ? kSparseStripSize : kStripSize;
}

/// The strips are cut into shares, which threads take. Their number depends on the plan alone, as
/// each has sums of its own that are added up in order.
int shares_for(std::int64_t values, int depth) {
  constexpr std::int64_t kLeastValues = 1 << 22;
  constexpr std::int64_t kMostShares = 256;
  constexpr std::int64_t kMostSums = 1 << 18;  // For each cell of a pool.
  return static_cast<int>(
      std::clamp<std::int64_t>(std::min(values / kLeastValues, kMostSums / depth), 1, kMostShares));
}

class GlobalPooler {
 public:
  GlobalPooler(const Context& context, const GlobalPoolStep& step, int shares)
      : context_(context),
        step_(step),
        input_(context.plan.layers[step.input]),
        size_(context.plan.layers[step.output].size),
        cells_(static_cast<int>(context.plan.layers[step.output].units())),
        runs_(step.channel_runs()) {
    if (step.average) {
      totals_.resize(shares * size_);
      counts_.resize(std::int64_t{shares} * cells_ * runs_.size());
    } else {
      table_.emplace(context, step);
    }
  }

  /// `cells` hold the strip's rows alone. Threads may add different shares at once.
  void add(int share, const Strip& strip, HostView<const float> cells, Scratch& scratch) {
    for (int run = 0; run < std::ssize(runs_); ++run) {
      const Interval channels = runs_[run];
      step_.for_each_area(input_, channels.begin, [&](Area area) {
        area.units.rows = intersect(area.units.rows, strip.rows);
        if (area.band != strip.band || area.units.empty()) return;
        const Scratch::Scope scope(scratch);
        HostView<const float> part = cells.crop(area.units - Offset2{strip.rows.begin, 0});
        part.data += channels.begin;
        if (step_.average)
          return merge_sums(share, area, run, sums_of(part, channels.size(), scratch));
        add_best(area, channels, part, scratch);
      });
    }
  }

  /// The same from the values that are not 0, for a pool whose channels all share their areas.
  void add(int share, const Strip& strip, const SparseCells& cells, Scratch& scratch) {
    const Interval channels{0, input_.depth};
    for (Area area : step_.areas_of(0)) {
      area.units.rows = intersect(area.units.rows, strip.rows);
      if (area.band != strip.band || area.units.empty()) continue;
      const Scratch::Scope scope(scratch);
      if (const std::optional<Average> average = step_.average) {
        double* sums = scratch.take(channels.size(), 0.0);
        cells.for_each(area.units, [&](Offset2, int channel, float value) {
          sums[channel] += average->term(value);
        });
        merge_sums(share, area, 0, sums);
        continue;
      }
      const Band& band = input_.bands[area.band];
      float* least = scratch.take(channels.size(), -0.0F);
      auto* winners = scratch.take(channels.size(), unit_number(band, area.units.origin()));
      cells.for_each(area.units, [&](Offset2 unit, int channel, float value) {
        // Without a branch, which would often be guessed wrong.
        winners[channel] +=
            (unit_number(band, unit) - winners[channel]) * (-value < least[channel]);
        least[channel] = std::min(least[channel], -value);
      });
      merge_best(area, channels, least, winners);
    }
  }

  void write() {
    const float sign = cost_sign(step_.reduction);
    if (table_) return table_->write([&](int /*channel*/, float score) { return sign * score; });
    context_.once([&, average = step_.average.value_or(Average())] {
      const std::size_t counted = cells_ * runs_.size();
      for (std::int64_t i = size_; i < std::ssize(totals_); ++i) totals_[i % size_] += totals_[i];
      for (std::size_t i = counted; i < counts_.size(); ++i) counts_[i % counted] += counts_[i];
      const std::span<float> out = context_.values(step_.output);
      std::ranges::fill(out, 0.0F);
      const std::int64_t* units = counts_.data();
      for (std::int64_t first = 0; first < size_; first += lanes_of(input_.depth)) {
        for (const Interval channels : runs_) {
          for (std::int64_t i = first + channels.begin; i < first + channels.end; ++i)
            out[i] = static_cast<float>(average.of(totals_[i], static_cast<double>(*units)));
          ++units;
        }
      }
    });
    activate(context_, step_.activation, step_.output);
  }

 private:
  const double* sums_of(HostView<const float> part, int count, Scratch& scratch) const {
    double* sums = scratch.take(count, 0.0);
    for (int y = 0; y < part.extent.height; ++y) {
      for (int x = 0; x < part.extent.width; ++x)
        context_.kernels.add_terms(std::span(part.cell(y, x), count), *step_.average, sums);
    }
    return sums;
  }

  void add_best(const Area& area, Interval channels, HostView<const float> part, Scratch& scratch) {
    const int count = channels.size();
    float* least = scratch.take(count, Argmin().score);
    auto* winners = scratch.take(count, Argmin::kNoUnit);
    for (int y = 0; y < part.extent.height; ++y) {
      for (int x = 0; x < part.extent.width; ++x) {
        context_.kernels.keep_cheapest(
            std::span(part.cell(y, x), count), cost_sign(step_.reduction),
            unit_number(input_.bands[area.band], area.units.origin() + Offset2{y, x}), least,
            winners);
      }
    }
    merge_best(area, channels, least, winners);
  }

  void merge_sums(int share, const Area& area, int run, const double* sums) {
    const Interval channels = runs_[run];
    for (int i = area.cells.begin; i < area.cells.end; ++i) {
      const std::int64_t cell = std::int64_t{share} * cells_ + step_.cells[i];
      double* totals = &totals_[cell * lanes_of(input_.depth) + channels.begin];
      std::transform(totals, totals + channels.size(), sums, totals, std::plus());
      counts_[cell * runs_.size() + run] += area.units.extent().size();
    }
  }

  void merge_best(const Area& area, Interval channels, const float* least,
                  const std::int32_t* winners) {
    const std::scoped_lock lock(merging_);
    table_->update(area.cells, channels, least, winners);
  }

  const Context& context_;
  const GlobalPoolStep& step_;
  const Layer& input_;
  std::int64_t size_;  ///< Of the output.
  int cells_;
  std::vector<Interval> runs_;
  std::optional<ArgminTable> table_;
  std::mutex merging_;
  std::vector<double> totals_;        ///< [share][element]
  std::vector<std::int64_t> counts_;  ///< [share][cell][run]
};

/// `cells_of(strip, worker)` gives the values of the layer that all the pools read.
template <class Cells>
void pool_strips(const Context& context, std::span<const GlobalPoolStep> steps, Cells cells_of) {
  const Layer& input = context.plan.layers[steps.front().input];
  const std::vector<Strip> strips = strips_of(input, strip_size_of(context, steps.front().input));
  const std::int64_t count = std::ssize(strips);
  const int shares = shares_for(input.units() * input.depth, input.depth);
  std::deque<GlobalPooler> poolers;
  for (const GlobalPoolStep& step : steps) poolers.emplace_back(context, step, shares);
  context.workers.run(context.booked_stage, shares, [&](std::int64_t share, Worker& worker) {
    for (std::int64_t s = count * share / shares; s < count * (share + 1) / shares; ++s) {
      const Scratch::Scope scope(worker.scratch);
      const auto cells = cells_of(strips[s], worker);
      for (GlobalPooler& pooler : poolers)
        pooler.add(static_cast<int>(share), strips[s], cells, worker.scratch);
    }
  });
  for (GlobalPooler& pooler : poolers) pooler.write();
}

}  // namespace

void run(const Context& context, const GlobalPoolStep& step) {
  pool_strips(context, {&step, 1},
              [&](const Strip& strip, Worker&) { return context.cells(step.input, strip); });
}

void run(const Context& context, const StreamedStep& step) {
  const auto is_localized = [](const GlobalPoolStep& pool) { return pool.vicinity.has_value(); };
  if (context.filters_of(context.stage).competes() &&
      std::ranges::none_of(step.pools, is_localized)) {
    return pool_strips(context, step.pools, [&](const Strip& strip, Worker& worker) {
      const Scratch::Scope scope(worker.rows);
      return sparse_rows(step.filter, {context, context.stage, strip.band, Layout::cells, worker},
                         strip.rows);
    });
  }
  pool_strips(context, step.pools, [&](const Strip& strip, Worker& worker) {
    Slot slot = context.plan.slot(step.filter.output, strip.band);
    const Scratch::Scope scope(worker.rows);
    const BandJob job{context, context.stage, strip.band, Layout::cells, worker};
    const std::unique_ptr<RowMaker> maker =
        in_layout(maker_for(step.filter, job), slot.extent, job);
    slot.extent.height = strip.rows.size();
    const auto cells = HostView<float>::dense(worker.scratch.take<float>(slot.size()), slot.extent);
    maker->make(strip.rows, Rows::of(cells));
    return cells;
  });
}

}  // namespace hmax::cpu
