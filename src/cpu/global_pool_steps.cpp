// Global pools that see every value of their input, a strip at a time.
#include <algorithm>
#include <deque>
#include <mutex>

#include "cpu/argmin.h"
#include "cpu/steps.h"

namespace hmax::cpu {
namespace {

/// The strips are cut into shares, which threads take. Their number depends on the plan alone, as
/// each has sums of its own that are added up in order.
int shares_for(std::int64_t strips, int depth) {
  constexpr std::int64_t kLeastStrips = 32;
  constexpr std::int64_t kMostShares = 256;
  constexpr std::int64_t kMostSums = 1 << 18;  // For each cell of a pool.
  return static_cast<int>(
      std::clamp<std::int64_t>(std::min(strips / kLeastStrips, kMostSums / depth), 1, kMostShares));
}

class GlobalPooler {
 public:
  GlobalPooler(const Context& context, const GlobalPoolStep& step, int shares)
      : context_(context),
        step_(step),
        input_(context.plan.layers[step.input]),
        size_(context.plan.layers[step.output].size),
        runs_(step.channel_runs()) {
    if (step.average) {
      totals_.resize(shares * size_);
      counts_.resize(shares * size_);
    } else {
      table_.emplace(context, step);
    }
  }

  /// `cells` hold the strip's rows alone. Threads may add different shares at once.
  void add(int share, const Strip& strip, HostView<const float> cells, Scratch& scratch) {
    for (const Interval channels : runs_) {
      step_.for_each_area(input_, channels.begin, [&](Area area) {
        area.units.rows = intersect(area.units.rows, strip.rows);
        if (area.band != strip.band || area.units.empty()) return;
        const Scratch::Scope scope(scratch);
        HostView<const float> part = cells.crop(area.units - Offset2{strip.rows.begin, 0});
        part.data += channels.begin;
        if (step_.average) return add_sums(share, area, channels, part, *step_.average, scratch);
        add_best(area, channels, part, scratch);
      });
    }
  }

  void write() {
    const float sign = cost_sign(step_.reduction);
    if (table_) return table_->write([&](int /*channel*/, float score) { return sign * score; });
    context_.once([&, average = step_.average.value_or(Average())] {
      for (std::int64_t i = size_; i < std::ssize(totals_); ++i) {
        totals_[i % size_] += totals_[i];
        counts_[i % size_] += counts_[i];
      }
      const std::span<float> out = context_.values(step_.output);
      for (std::int64_t i = 0; i < size_; ++i)
        out[i] = static_cast<float>(average.of(totals_[i], counts_[i]));
    });
    activate(context_, step_.activation, step_.output);
  }

 private:
  void add_sums(int share, const Area& area, Interval channels, HostView<const float> part,
                Average average, Scratch& scratch) {
    double* sums = scratch.take(channels.size(), 0.0);
    for (int y = 0; y < part.extent.height; ++y) {
      for (int x = 0; x < part.extent.width; ++x)
        context_.kernels.add_terms(std::span(part.cell(y, x), channels.size()), average, sums);
    }
    const auto count = static_cast<double>(area.units.extent().size());
    for (int i = area.cells.begin; i < area.cells.end; ++i) {
      const std::int64_t first =
          share * size_ + std::int64_t{step_.cells[i]} * part.lanes() + channels.begin;
      for (int c = 0; c < channels.size(); ++c) {
        totals_[first + c] += sums[c];
        counts_[first + c] += count;
      }
    }
  }

  void add_best(const Area& area, Interval channels, HostView<const float> part, Scratch& scratch) {
    float* least = scratch.take(channels.size(), Argmin().score);
    auto* winners = scratch.take(channels.size(), Argmin::kNoUnit);
    for (int y = 0; y < part.extent.height; ++y) {
      for (int x = 0; x < part.extent.width; ++x) {
        context_.kernels.keep_cheapest(
            std::span(part.cell(y, x), channels.size()), cost_sign(step_.reduction),
            unit_number(input_.bands[area.band], area.units.origin() + Offset2{y, x}), least,
            winners);
      }
    }
    auto* best = scratch.take<Argmin>(channels.size());
    for (int c = 0; c < channels.size(); ++c) best[c] = {least[c], winners[c]};
    const std::scoped_lock lock(merging_);
    if (table_) table_->update(area.cells, channels, best);
  }

  const Context& context_;
  const GlobalPoolStep& step_;
  const Layer& input_;
  std::int64_t size_;  ///< Of the output.
  std::vector<Interval> runs_;
  std::optional<ArgminTable> table_;
  std::mutex merging_;
  std::vector<double> totals_;  ///< [share][element]
  std::vector<double> counts_;
};

/// `cells_of(strip, scratch)` gives the values of the layer that all the pools read.
template <class Cells>
void pool_strips(const Context& context, std::span<const GlobalPoolStep> steps, Cells cells_of) {
  const std::vector<Strip> strips = strips_of(context.plan.layers[steps.front().input]);
  const std::int64_t count = std::ssize(strips);
  const int shares = shares_for(count, context.plan.layers[steps.front().input].depth);
  std::deque<GlobalPooler> poolers;
  for (const GlobalPoolStep& step : steps) poolers.emplace_back(context, step, shares);
  context.workers.run(context.stage, shares, [&](std::int64_t share, Worker& worker) {
    for (std::int64_t s = count * share / shares; s < count * (share + 1) / shares; ++s) {
      const Scratch::Scope scope(worker.scratch);
      const HostView<const float> cells = cells_of(strips[s], worker.scratch);
      for (GlobalPooler& pooler : poolers)
        pooler.add(static_cast<int>(share), strips[s], cells, worker.scratch);
    }
  });
  for (GlobalPooler& pooler : poolers) pooler.write();
}

}  // namespace

void run(const Context& context, const GlobalPoolStep& step) {
  pool_strips(context, {&step, 1},
              [&](const Strip& strip, Scratch&) { return context.cells(step.input, strip); });
}

void run(const Context& context, const StreamedStep& step) {
  pool_strips(context, step.pools, [&](const Strip& strip, Scratch& scratch) {
    Slot slot = context.plan.slot(step.filter.output, strip.band);
    slot.extent.height = strip.rows.size();
    const auto cells = HostView<float>::dense(scratch.take<float>(slot.size()), slot.extent);
    filter_strip(context, step.filter, strip, cells, scratch);
    return cells;
  });
}

}  // namespace hmax::cpu
