// Filters whose responses are stored, or pooled locally as they are made.
#include <algorithm>
#include <mutex>

#include "cpu/scoring.h"
#include "cpu/steps.h"

namespace hmax::cpu {
namespace {

struct Strip {
  const FilterPass* pass;
  Interval rows;

  Window2 corners() const { return Window2{rows, pass->units.columns} + pass->shift; }
};

std::vector<Strip> strips_of(const FilterStep& step, std::int64_t cells) {
  std::vector<Strip> all;
  for (const FilterPass& pass : step.passes) {
    for (const Interval rows : strips(pass.units.rows, pass.units.columns.size(), cells)) {
      all.push_back({&pass, rows});
    }
  }
  return all;
}

/// The responses of a strip to filters of depth 1, a row at a time, as a plane for each filter.
class Correlator {
 public:
  /// The latest `rows_kept` rows stay valid.
  Correlator(const Context& context, const FilterStep& step, const Strip& strip,
             const FoldedFilters& folded, int rows_kept, Scratch& scratch)
      : kernels_(context.kernels),
        folded_(folded),
        scratch_(scratch),
        first_row_(strip.rows.begin),
        width_(strip.pass->units.columns.size()) {
    const PackedGroup& packed = context.filters->groups[strip.pass->group];
    const int count = packed.group->size();
    cells_ = context.band(step.input, strip.pass->input_band)
                 .crop(cells_under(strip.corners(), packed.group->shape));
    has_all_ = packed.chords.has_value();
    rows_kept_ = has_all_ ? strip.rows.size() : rows_kept;
    if (packed.chords) {
      const ChordPlanes all({count, rows_kept_, width_}, scratch);
      kernels_.correlate_chords(*packed.chords, cells_, all, scratch);
      first_ = all.first;
      row_pitch_ = all.pitch;
      plane_pitch_ = all.plane_size;
    } else {
      plane_pitch_ = round_up(width_, kPanel) + kPanel;
      row_pitch_ = count * plane_pitch_;
      first_ = scratch.take<float>(rows_kept_ * row_pitch_);
    }
  }

  void make(int y) const {
    if (has_all_) return;
    kernels_.correlate_row(folded_, cells_.row(y - first_row_), cells_.pitch, width_, row(y),
                           plane_pitch_, scratch_);
  }
  /// Row y of the pass in the first plane, from the pass's first column on.
  float* row(int y) const { return first_ + (y - first_row_) % rows_kept_ * row_pitch_; }
  std::int64_t plane_pitch() const { return plane_pitch_; }

 private:
  const Kernels& kernels_;
  const FoldedFilters& folded_;
  Scratch& scratch_;
  int first_row_;
  int width_;
  HostView<const float> cells_;
  bool has_all_;
  int rows_kept_;
  float* first_;
  std::int64_t row_pitch_;
  std::int64_t plane_pitch_;
};

void filter_strip(const Context& context, const FilterStep& step, const Strip& strip,
                  Scratch& scratch) {
  const FilterPass& pass = *strip.pass;
  const FilterMethod& method = context.filters->method;
  const PackedGroup& packed = context.filters->groups[pass.group];
  const FilterGroup& group = *packed.group;
  const HostView<float> input = context.band(step.input, pass.input_band);
  const HostView<float> output = context.band(step.output, pass.output_band);
  const Window2 corners = strip.corners();
  const auto unit = [&](int member, Offset2 corner) -> float& {
    const int channel = method.channel(pass.group, member);
    return output[{channel, corner.y - pass.shift.y, corner.x - pass.shift.x}];
  };

  if (packed.folded) {
    const Correlator correlator(context, step, strip, *packed.folded, 1, scratch);
    const std::int64_t pitch = correlator.plane_pitch();
    for (int y = corners.rows.begin; y < corners.rows.end; ++y) {
      correlator.make(y - pass.shift.y);
      const float* planes = correlator.row(y - pass.shift.y);
      for (int m = 0; m < group.size(); ++m) {
        float* out = &unit(m, {y, corners.columns.begin});
        const std::int64_t lanes = output.lanes();
        for (int x = 0; x < corners.columns.size(); ++x) out[x * lanes] = planes[m * pitch + x];
      }
    }
  } else if (method.comparison == Comparison::sparse_distance) {
    const SparseScorer scorer(context.kernels, input, cells_under(corners, group.shape), scratch);
    for (int m = 0; m < group.size(); ++m) {
      scorer.score(packed.sparse[m], corners, [&](Offset2 corner, float score) {
        unit(m, corner) = value_of(packed.response, score);
      });
    }
  } else {
    PanelScorer scorer(context.kernels, method.preparation, packed, scratch);
    for (std::int64_t first = 0; first < corners.extent().size(); first += PanelScorer::kBatch) {
      const std::span<const Offset2> places = scorer.load(input, corners, first);
      for (int panel = 0; panel < packed.panels.count(); ++panel) {
        const float* scores = scorer.score(panel);
        for (const Offset2 corner : places) {
          for (int l = 0; l < std::min(kPanel, group.size() - panel * kPanel); ++l) {
            unit(panel * kPanel + l, corner) = value_of(packed.response, scores[l]);
          }
          scores += kPanel;
        }
      }
    }
  }
}

/// A pooled band that reads the band being filtered, and the next of its rows to be finished.
struct Reader {
  int band;
  const PoolSource* source;
  int next_row = 0;
};

/// Filters a strip row by row, keeping only the rows that a pooling window still needs. A window
/// that crosses the strip's edge is merged in parts, which a maximum allows.
void filter_and_pool(const Context& context, const PooledFilterStep& step, const Strip& strip,
                     std::mutex& merging, Scratch& scratch) {
  const FilterPass& pass = *strip.pass;
  const std::optional<FoldedFilters>& filters = context.filters->groups[pass.group].folded;
  std::vector<Reader> readers;
  int tallest = 0;
  for (int b = 0; b < std::ssize(step.pool.sources); ++b) {
    for (const PoolSource& source : step.pool.sources[b]) {
      if (source.band != pass.output_band) continue;
      readers.push_back({b, &source});
      for (const Interval rows : source.rows) tallest = std::max(tallest, rows.size());
    }
  }
  if (!filters || tallest == 0) return;

  const auto [depth, height, width] =
      context.plan.slot(step.filter.output, pass.output_band).extent;
  const int lanes = lanes_of(depth);
  const std::int64_t pitch = padded_pitch(width);
  float* pooled = scratch.take<float>(lanes * pitch, 0.0F);
  float* cells = scratch.take<float>(lanes * pitch);
  const float** window = scratch.take<const float*>(tallest);
  const Activation& how = step.filter.activation;
  const Correlator correlator(context, step.filter, strip, *filters, tallest, scratch);
  const std::int64_t plane_pitch = correlator.plane_pitch();
  const Interval columns = pass.units.columns;

  for (int y = strip.rows.begin; y < strip.rows.end; ++y) {
    correlator.make(y);
    float* planes = correlator.row(y);
    if (how.inhibit > 0) {
      context.kernels.inhibit_row(planes, plane_pitch, depth, columns.size(),
                                  static_cast<float>(how.inhibit));
    }
    for (int d = 0; d < depth && how.power != 1; ++d)
      std::for_each_n(planes + d * plane_pitch, columns.size(),
                      [&](float& v) { v = how.raise(v); });

    for (Reader& reader : readers) {
      for (; reader.next_row < std::ssize(reader.source->rows); ++reader.next_row) {
        const Interval rows = intersect(reader.source->rows[reader.next_row], strip.rows);
        if (rows.end > y + 1) break;
        if (rows.empty()) continue;
        for (int r = 0; r < rows.size(); ++r) window[r] = correlator.row(rows.begin + r);
        for (int d = 0; d < depth; ++d) {
          float* plane = pooled + d * pitch;
          context.kernels.pool_rows(std::span(window, rows.size()), columns.size(),
                                    step.pool.reduction, plane + columns.begin);
          std::fill(plane + columns.end, plane + width, 0.0F);
          for (int r = 0; r < rows.size(); ++r) window[r] += plane_pitch;
        }
        context.kernels.interleave(pooled, pitch, lanes, width, cells);
        const std::scoped_lock lock(merging);
        context.kernels.pool_columns(
            cells, lanes, reader.source->columns, step.pool.reduction,
            context.band(step.pool.output, reader.band).row(reader.next_row));
      }
    }
  }
}

}  // namespace

void run(const Context& context, const FilterStep& step) {
  context.once([&] { std::ranges::fill(context.values(step.output), 0.0F); });
  context.for_each(strips_of(step, 1 << 13), [&](const Strip& strip, Worker& worker) {
    filter_strip(context, step, strip, worker.scratch);
  });
  activate(context, step.activation, step.output);
}

void run(const Context& context, const PooledFilterStep& step) {
  // No response is negative, so 0 serves as the start of a maximum and as a cleared border.
  context.once([&] { std::ranges::fill(context.values(step.pool.output), 0.0F); });
  std::mutex merging;
  context.for_each(strips_of(step.filter, 1 << 17), [&](const Strip& strip, Worker& worker) {
    filter_and_pool(context, step, strip, merging, worker.scratch);
  });
  activate(context, step.pool.activation, step.pool.output);
}

}  // namespace hmax::cpu
