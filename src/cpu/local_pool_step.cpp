// Local pools, as a pass down the rows of each source and a pass across its cells.
#include <algorithm>
#include <limits>
#include <mutex>

#include "cpu/chain.h"

namespace hmax::cpu {
namespace {

/// Keeps the best of each column of some rows of a band.
class ColumnPooler {
 public:
  ColumnPooler(const Context& context, const LocalPoolStep& step, int band, Layout layout,
               Worker& worker)
      : kernels_(context.kernels), reduction_(step.reduction) {
    const Extent3 extent = context.plan.slot(step.input, band).extent;
    const std::int64_t pitch = padded_pitch(extent.width);
    cells_ = worker.rows.take<float>(lanes_of(extent.depth) * pitch);
    if (layout == Layout::planes)
      planes_ = {worker.rows.take<float>(extent.depth * pitch), pitch, extent.depth, extent.width};
  }

  /// A row of cells, which lasts until the next call.
  const float* pool(const Rows& rows) const {
    const int count = rows.extent.height;
    if (planes_.first == nullptr) {
      kernels_.pool_rows(rows.data, rows.pitch, count, rows.cells().row_size(), reduction_, cells_);
      return cells_;
    }
    for (int d = 0; d < planes_.depth; ++d) {
      kernels_.pool_rows(rows.planes(0).plane(d), rows.pitch, count, planes_.width, reduction_,
                         planes_.plane(d));
    }
    kernels_.to_cells(planes_, cells_);
    return cells_;
  }

 private:
  const Kernels& kernels_;
  Reduction reduction_;
  float* cells_;
  RowPlanes planes_;
};

void begin_best(const LocalPoolStep& step, HostView<float> cells) {
  std::fill_n(cells.data, cells.extent.height * cells.pitch,
              cost_sign(step.reduction) * std::numeric_limits<float>::infinity());
}

/// Cells with nothing to pool become 0. Any other infinity is an overflow, and must stay to be
/// seen. Which of 0 and -0 was kept depends on the order of the threads, so both become 0.
void finish_best(const LocalPoolStep& step, const Strip& strip, HostView<float> cells) {
  for (int y = 0; y < cells.extent.height; ++y) {
    for (float& value : std::span(cells.row(y), cells.row_size())) value += 0.0F;
    for (int x = 0; x < cells.extent.width; ++x) {
      const auto is_empty = [&](const PoolSource& source) {
        return source.rows[strip.rows.begin + y].empty() || source.columns[x].empty();
      };
      if (std::ranges::all_of(step.sources[strip.band], is_empty))
        std::fill_n(cells.cell(y, x), cells.lanes(), 0.0F);
    }
  }
}

class PoolMaker final : public RowMaker {
 public:
  PoolMaker(const LocalPoolStep& step, const BandJob& job)
      : RowMaker(Layout::cells),
        kernels_(job.context.kernels),
        step_(step),
        band_(job.band),
        scratch_(job.worker.scratch) {
    for (const PoolSource& source : step.sources[band_]) {
      BandReader reader(job.context, step.input, source.band,
                        step.average ? std::optional(Layout::cells) : std::nullopt, job.worker);
      const ColumnPooler pooler(job.context, step, source.band, reader.layout(), job.worker);
      inputs_.push_back({source, std::move(reader), pooler});
    }
  }

  void make(Interval rows, const Rows& out) override {
    if (step_.average) {
      for (int y = 0; y < rows.size(); ++y)
        average_row(rows.begin + y, out.part({y, y + 1}).cells());
    } else {
      keep_best(rows, out.cells());
    }
    activate(kernels_, step_.activation, out.cells());
  }

 private:
  struct Source {
    const PoolSource& windows;
    BandReader reader;
    ColumnPooler pooler;
  };

  void keep_best(Interval rows, HostView<float> out) {
    begin_best(step_, out);
    for (auto& [windows, reader, pooler] : inputs_) {
      int horizon = 0;
      for (int y = rows.begin; y < rows.end; ++y) horizon = std::max(horizon, windows.rows[y].end);
      for (int y = rows.begin; y < rows.end; ++y) {
        if (windows.rows[y].empty()) continue;
        kernels_.pool_columns(pooler.pool(reader.get(windows.rows[y], horizon)), out.lanes(),
                              windows.columns, step_.reduction, out.row(y - rows.begin));
      }
    }
    finish_best(step_, {band_, rows}, out);
  }

  void average_row(int y, HostView<float> out) {
    const Scratch::Scope scope(scratch_);
    const Average average = *step_.average;
    const std::int64_t lanes = out.lanes();
    double* totals = scratch_.take(out.row_size(), 0.0);
    double* counts = scratch_.take(out.extent.width, 0.0);
    for (auto& [windows, reader, pooler] : inputs_) {
      if (windows.rows[y].empty()) continue;
      const Scratch::Scope inner(scratch_);
      const HostView<float> input = reader.get(windows.rows[y]).cells();
      double* columns = scratch_.take(input.row_size(), 0.0);
      for (int r = 0; r < input.extent.height; ++r)
        kernels_.add_terms(std::span(input.row(r), input.row_size()), average, columns);
      for (int x = 0; x < out.extent.width; ++x) {
        const Interval covered = windows.columns[x];
        counts[x] += 1.0 * input.extent.height * covered.size();
        for (int c = covered.begin; c < covered.end; ++c) {
          for (int d = 0; d < lanes; ++d) totals[x * lanes + d] += columns[c * lanes + d];
        }
      }
    }
    for (int x = 0; x < out.extent.width; ++x) {
      for (int d = 0; d < lanes; ++d)
        out.cell(0, x)[d] = static_cast<float>(average.of(totals[x * lanes + d], counts[x]));
    }
  }

  const Kernels& kernels_;
  const LocalPoolStep& step_;
  int band_;
  Scratch& scratch_;
  std::vector<Source> inputs_;
};

/// Gives some rows of the input to all the bands that pool them. A window that crosses the part's
/// edge is merged piece by piece.
void hand_out(const Context& context, const LocalPoolStep& step, const Strip& part,
              std::mutex& merging, Worker& worker) {
  struct Piece {
    Interval rows;
    const PoolSource* source;
    float* out;
  };
  std::vector<Piece> pieces;
  for (int b = 0; b < std::ssize(step.sources); ++b) {
    for (const PoolSource& source : step.sources[b]) {
      for (int y = 0; source.band == part.band && y < std::ssize(source.rows); ++y) {
        const Interval rows = intersect(source.rows[y], part.rows);
        if (!rows.empty()) pieces.push_back({rows, &source, context.band(step.output, b).row(y)});
      }
    }
  }
  std::ranges::sort(pieces, {}, [](const Piece& piece) { return piece.rows.begin; });
  BandReader reader(context, step.input, part.band, std::nullopt, worker);
  const ColumnPooler pooler(context, step, part.band, reader.layout(), worker);
  const int lanes = lanes_of(context.plan.layers[step.output].depth);
  for (const auto& [rows, source, out] : pieces) {
    const float* cells = pooler.pool(reader.get(rows, part.rows.end));
    const std::scoped_lock lock(merging);
    context.kernels.pool_columns(cells, lanes, source->columns, step.reduction, out);
  }
}

bool shares_bands(const LocalPoolStep& step) {
  int last = -1;
  for (const std::vector<PoolSource>& sources : step.sources) {
    for (const PoolSource& source : sources) {
      if (std::exchange(last, source.band) >= source.band) return true;
    }
  }
  return false;
}

}  // namespace

std::unique_ptr<RowMaker> maker_for(const LocalPoolStep& step, const BandJob& job) {
  return std::make_unique<PoolMaker>(step, job);
}

void run(const Context& context, const LocalPoolStep& step) {
  if (!context.plan.layers[step.input].streamed_by || !shares_bands(step))
    return store(context, step);
  // Band by band, the chain would make each of its rows more than once.
  const std::vector<Strip> strips = strips_of(context.plan.layers[step.output]);
  context.for_each(strips, [&](const Strip& strip, Worker&) {
    begin_best(step, context.cells(step.output, strip));
  });
  std::mutex merging;
  context.for_each(parts_of(context, step.input), [&](const Strip& part, Worker& worker) {
    hand_out(context, step, part, merging, worker);
  });
  context.for_each(strips, [&](const Strip& strip, Worker&) {
    finish_best(step, strip, context.cells(step.output, strip));
    activate(context.kernels, step.activation, context.cells(step.output, strip));
  });
}

}  // namespace hmax::cpu
