// Local pools that read a stored layer.
#include <algorithm>
#include <limits>

#include "cpu/steps.h"

namespace hmax::cpu {
namespace {

void keep_best(const Context& context, const LocalPoolStep& step, const Strip& strip,
               Scratch& scratch) {
  const float none = cost_sign(step.reduction) * std::numeric_limits<float>::infinity();
  const HostView<float> output = context.band(step.output, strip.band);
  const std::span values(output.row(strip.rows.begin), output.row(strip.rows.end));
  std::ranges::fill(values, none);
  for (const PoolSource& source : step.sources[strip.band]) {
    const Scratch::Scope scope(scratch);
    const HostView<float> input = context.band(step.input, source.band);
    float* pooled = scratch.take<float>(input.pitch);
    const float** window = scratch.take<const float*>(input.extent.height);
    for (int y = strip.rows.begin; y < strip.rows.end; ++y) {
      const Interval rows = source.rows[y];
      if (rows.empty()) continue;
      for (int r = 0; r < rows.size(); ++r) window[r] = input.row(rows.begin + r);
      context.kernels.pool_rows(std::span(window, rows.size()), input.pitch, step.reduction,
                                pooled);
      context.kernels.pool_columns(pooled, input.lanes(), source.columns, step.reduction,
                                   output.row(y));
    }
  }
  // Cells with nothing to pool are 0. Any other infinity is an overflow, and must stay to be seen.
  for (int y = strip.rows.begin; y < strip.rows.end; ++y) {
    for (int x = 0; x < output.extent.width; ++x) {
      const auto is_empty = [&](const PoolSource& source) {
        return source.rows[y].empty() || source.columns[x].empty();
      };
      if (std::ranges::all_of(step.sources[strip.band], is_empty))
        std::fill_n(output.cell(y, x), output.lanes(), 0.0F);
    }
  }
}

/// Sums each source down the rows, and then across the cells.
void average_row(const Context& context, const LocalPoolStep& step, Average average, int band,
                 int y, Scratch& scratch) {
  const Scratch::Scope scope(scratch);
  const HostView<float> output = context.band(step.output, band);
  const std::int64_t lanes = output.lanes();
  double* totals = scratch.take(output.pitch, 0.0);
  double* counts = scratch.take(output.extent.width, 0.0);
  for (const PoolSource& source : step.sources[band]) {
    const Scratch::Scope inner(scratch);
    const HostView<float> input = context.band(step.input, source.band);
    const Interval rows = source.rows[y];
    double* columns = scratch.take(input.pitch, 0.0);
    for (int r = rows.begin; r < rows.end; ++r)
      context.kernels.add_terms(std::span(input.row(r), input.pitch), average, columns);
    for (int x = 0; x < output.extent.width; ++x) {
      const Interval covered = source.columns[x];
      counts[x] += 1.0 * rows.size() * covered.size();
      for (int c = covered.begin; c < covered.end; ++c) {
        for (int d = 0; d < lanes; ++d) totals[x * lanes + d] += columns[c * lanes + d];
      }
    }
  }
  for (int x = 0; x < output.extent.width; ++x) {
    for (int d = 0; d < lanes; ++d)
      output.cell(y, x)[d] = static_cast<float>(average.of(totals[x * lanes + d], counts[x]));
  }
}

}  // namespace

void run(const Context& context, const LocalPoolStep& step) {
  context.for_each(strips_of(context.plan.layers[step.output]),
                   [&](const Strip& strip, Worker& worker) {
                     if (!step.average) return keep_best(context, step, strip, worker.scratch);
                     for (int y = strip.rows.begin; y < strip.rows.end; ++y)
                       average_row(context, step, *step.average, strip.band, y, worker.scratch);
                   });
  activate(context, step.activation, step.output);
}

}  // namespace hmax::cpu
