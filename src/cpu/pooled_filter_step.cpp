// Correlations whose responses are pooled locally as they are made.
#include <algorithm>
#include <mutex>

#include "cpu/correlator.h"

namespace hmax::cpu {
namespace {

struct PassStrip {
  const FilterPass* pass;
  Interval rows;
};

/// All of `how` but its gain and offset, which such a step does not have.
void activate_row(const Kernels& kernels, const Activation& how, const RowPlanes& row) {
  if (how.normalize.active) kernels.normalize_row(row, how.normalize);
  if (how.inhibit > 0) kernels.inhibit_row(row, static_cast<float>(how.inhibit));
  if (how.compete > 0) kernels.compete_row(row, static_cast<float>(how.compete));
  for (int d = 0; d < row.depth && how.power != 1; ++d)
    std::for_each_n(row.plane(d), row.width, [&](float& v) { v = how.raise(v); });
}

/// A pooled band that reads the band being filtered, and the next of its rows to be finished.
struct Reader {
  int band;
  const PoolSource* source;
  int next_row = 0;
};

/// Filters a strip row by row, keeping only the rows that a pooling window still needs. A window
/// that crosses the strip's edge is merged in parts, which a maximum allows.
void filter_and_pool(const Context& context, const PooledFilterStep& step, const PassStrip& strip,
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
  const Correlator correlator(context, step.filter, pass, strip.rows, *filters, tallest, scratch);
  const std::int64_t plane_pitch = correlator.plane_pitch();
  const Interval columns = pass.units.columns;

  for (int y = strip.rows.begin; y < strip.rows.end; ++y) {
    activate_row(context.kernels, step.filter.activation, correlator.make(y));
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

void run(const Context& context, const PooledFilterStep& step) {
  // No response is negative, so 0 serves as the start of a maximum and as a cleared border.
  context.once([&] { std::ranges::fill(context.values(step.pool.output), 0.0F); });
  std::vector<PassStrip> all;
  for (const FilterPass& pass : step.filter.passes) {
    for (const Interval rows : strips(pass.units.rows, pass.units.columns.size()))
      all.push_back({&pass, rows});
  }
  std::mutex merging;
  context.for_each(all, [&](const PassStrip& strip, Worker& worker) {
    filter_and_pool(context, step, strip, merging, worker.scratch);
  });
  activate(context, step.pool.activation, step.pool.output);
}

}  // namespace hmax::cpu
