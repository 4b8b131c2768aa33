// Filters whose responses are all wanted.
#include <algorithm>

#include "cpu/chain.h"
#include "cpu/scoring.h"
#include "cpu/search/competition.h"

namespace hmax::cpu {
namespace {

/// The passes of one output band, which all read the same band of the input.
class FilterMaker : public RowMaker {
 protected:
  FilterMaker(Layout own, const FilterStep& step, const BandJob& job)
      : RowMaker(own),
        kernels_(job.context.kernels),
        stage_(job.context.filters_of(job.stage)),
        activation_(step.activation),
        passes_(std::ranges::equal_range(step.passes, job.band, {}, &FilterPass::output_band)) {
    if (passes_.empty()) return;
    const FilterPass& first = passes_.front();
    input_.emplace(job.context, step.input, first.input_band,
                   first.input_channel ? Layout::planes : own, job.worker);
    for (const FilterPass& pass : passes_) {
      std::vector<int>& channels = channels_.emplace_back();
      for (int m = 0; m < stage_.groups[pass.group].group->size(); ++m)
        channels.push_back(pass.first_channel + stage_.method.channel(pass.group, m));
    }
  }

  /// One pass's share in some rows.
  struct Share {
    const PackedGroup& packed;
    std::span<const int> channels;  ///< That its filters write.
    Window2 units;                  ///< Counted from the first of the rows. It may have none.
    Rows input;                     ///< From the row of the first unit's window on.
    int first_column;               ///< Of that window.
  };

  template <class Write>
  void for_each_share(Interval rows, Write write) {
    const auto cells_of = [&](const FilterPass& pass) {
      const Window2 units = intersect(pass.units, {rows, pass.units.columns});
      return units.empty() ? Interval()
                           : cells_under(units + pass.shift, stage_.groups[pass.group].reach).rows;
    };
    Interval needed;
    for (const FilterPass& pass : passes_) needed = hull(needed, cells_of(pass));
    const Rows input = needed.empty() ? Rows() : input_->get(needed);
    for (std::size_t p = 0; p < passes_.size(); ++p) {
      const FilterPass& pass = passes_[p];
      const Interval cells = cells_of(pass);
      const Rows own = cells.empty() ? Rows() : input.part(cells - needed.begin);
      write(Share{stage_.groups[pass.group],
                  channels_[p],
                  {intersect(pass.units.rows, rows) - rows.begin, pass.units.columns},
                  pass.input_channel ? own.channel(*pass.input_channel) : own,
                  pass.units.columns.begin + pass.shift.x});
    }
  }

  /// If not, some filters fit nowhere in the band.
  bool has_every_channel(int depth) const {
    for (const std::vector<int>& channels : channels_) depth -= static_cast<int>(channels.size());
    return depth == 0;
  }

  const Kernels& kernels_;
  const PackedStage& stage_;
  const Activation& activation_;
  std::span<const FilterPass> passes_;

 private:
  std::optional<BandReader> input_;
  std::vector<std::vector<int>> channels_;  ///< For each pass.
};

class Correlator final : public FilterMaker {
 public:
  Correlator(const FilterStep& step, const BandJob& job)
      : FilterMaker(Layout::planes, step, job), scratch_(job.worker.rows) {
    std::int64_t size = 0;
    for (const FilterPass& pass : passes_) {
      // A walk along chords begins and ends a filter's height beyond its rows.
      const PackedGroup& packed = stage_.groups[pass.group];
      if (packed.chords)
        batch_rows = std::max({batch_rows, 4 * packed.reach.height,
                               static_cast<int>(kStripSize) / pass.units.columns.size()});
      if (packed.program) size = std::max(size, packed.program->memory_size());
    }
    lines_ = scratch_.take<float>(size);
  }

  void make(Interval rows, const Rows& out) override {
    if (!has_every_channel(out.extent.depth)) out.clear();
    for_each_share(rows, [&](const Share& share) {
      if (!share.units.empty()) correlate(share, out);
      clear_borders(share, out);
    });
    for (int y = 0; y < rows.size(); ++y) activate(kernels_, activation_, out.planes(y));
  }

 private:
  void correlate(const Share& share, const Rows& out) const {
    const PackedGroup& packed = share.packed;
    const Rows units = out.part(share.units.rows).columns(share.units.columns);
    const Rows windows = share.input.columns(
        Interval{0, units.extent.width + packed.reach.width - 1} + share.first_column);
    if (packed.chords)
      return kernels_.correlate_chords(*packed.chords, windows.cells(), share.channels, units,
                                       scratch_);
    for (int y = 0; y < units.extent.height; ++y) {
      kernels_.correlate_row(*packed.program, windows.part({y, y + packed.reach.height}),
                             share.channels, units.planes(y), lines_);
    }
  }

  static void clear_borders(const Share& share, const Rows& out) {
    for (int y = 0; y < out.extent.height; ++y) {
      const Interval columns = share.units.rows.contains(y) ? share.units.columns : Interval();
      for (const int channel : share.channels) {
        float* plane = out.planes(y).plane(channel);
        std::fill(plane, plane + columns.begin, 0.0F);
        std::fill(plane + columns.end, plane + out.extent.width, 0.0F);
      }
    }
  }

  Scratch& scratch_;
  float* lines_;
};

/// Compares each window with each filter.
class Matcher final : public FilterMaker {
 public:
  Matcher(const FilterStep& step, const BandJob& job)
      : FilterMaker(Layout::cells, step, job), scratch_(job.worker.scratch) {}

  void make(Interval rows, const Rows& out) override {
    out.clear();
    for_each_share(rows, [&](const Share& share) {
      if (share.units.empty()) return;
      const Scratch::Scope scope(scratch_);
      const Window2 corners = Window2::at({0, share.first_column}, share.units.extent());
      const HostView<float> units = out.cells().crop(share.units);
      stage_.method.comparison == Comparison::sparse_distance ? score_sparse(share, corners, units)
                                                              : score_panels(share, corners, units);
    });
    activate(kernels_, activation_, out.cells());
  }

 private:
  void score_sparse(const Share& share, Window2 corners, HostView<float> units) const {
    const PackedGroup& packed = share.packed;
    const SparseScorer scorer(kernels_, share.input.cells(), cells_under(corners, packed.reach),
                              scratch_);
    for (int m = 0; m < packed.group->size(); ++m) {
      scorer.score(packed.sparse[m], corners, [&](Offset2 corner, float score) {
        units[{share.channels[m], corner.y, corner.x - share.first_column}] =
            value_of(packed.response, score);
      });
    }
  }

  void score_panels(const Share& share, Window2 corners, HostView<float> units) const {
    const PackedGroup& packed = share.packed;
    PanelScorer scorer(kernels_, stage_.method.preparation, packed, scratch_);
    for (std::int64_t first = 0; first < corners.extent().size(); first += PanelScorer::kBatch) {
      const std::span<const Offset2> places = scorer.load(share.input.cells(), corners, first);
      for (int panel = 0; panel < packed.panels.count(); ++panel) {
        const int count = std::min(kPanel, packed.group->size() - panel * kPanel);
        const int* channels = &share.channels[panel * kPanel];
        const bool in_a_row = count == kPanel && channels[count - 1] == channels[0] + count - 1;
        const float* values = scorer.values(panel);
        for (const Offset2 corner : places) {
          float* cell = units.cell(corner.y, corner.x - share.first_column);
          if (in_a_row) {
            std::memcpy(cell + channels[0], values, kPanel * sizeof(float));
          } else {
            for (int l = 0; l < count; ++l) cell[channels[l]] = values[l];
          }
          values += kPanel;
        }
      }
    }
  }

  Scratch& scratch_;
};

/// Makes only the responses that are not 0 after `compete`.
class Competitor final : public FilterMaker {
 public:
  Competitor(const FilterStep& step, const BandJob& job)
      : FilterMaker(Layout::cells, step, job), worker_(job.worker) {}

  SparseCells find(Interval rows) {
    SparseCells cells;
    for_each_share(rows, [&](const Share& share) {
      if (share.units.empty()) return;
      cells = compete(kernels_, stage_, share.input.cells(),
                      Window2::at({0, share.first_column}, share.units.extent()), worker_);
      cells.units = share.units + Offset2{rows.begin, 0};
    });
    if (activation_.power != 1) kernels_.raise(cells.values, activation_);
    return cells;
  }

  void make(Interval rows, const Rows& out) override {
    const SparseCells cells = find(rows);
    out.clear();
    cells.for_each(cells.units, [&](Offset2 unit, int channel, float value) {
      out.cells()[{channel, unit.y - rows.begin, unit.x}] = value;
    });
  }

 private:
  Worker& worker_;
};

}  // namespace

SparseCells sparse_rows(const FilterStep& step, const BandJob& job, Interval rows) {
  return Competitor(step, job).find(rows);
}

std::unique_ptr<RowMaker> maker_for(const FilterStep& step, const BandJob& job) {
  if (job.context.filters_of(job.stage).competes()) return std::make_unique<Competitor>(step, job);
  if (job.context.filters_of(job.stage).method.is_correlation)
    return std::make_unique<Correlator>(step, job);
  return std::make_unique<Matcher>(step, job);
}

void run(const Context& context, const FilterStep& step) {
  store(context, step);
}

}  // namespace hmax::cpu
