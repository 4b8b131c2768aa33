// Filters whose responses are all kept, for a layer or for a strip of it.
#include <algorithm>

#include "cpu/correlator.h"
#include "cpu/scoring.h"

namespace hmax::cpu {
namespace {

/// One pass's share in a strip.
class PassWriter {
 public:
  PassWriter(const Context& context, const FilterStep& step, const FilterPass& pass,
             const Strip& strip, HostView<float> cells, Scratch& scratch)
      : context_(context),
        step_(step),
        pass_(pass),
        method_(context.filters->method),
        packed_(context.filters->groups[pass.group]),
        rows_(intersect(pass.units.rows, strip.rows)),
        corners_(Window2{rows_, pass.units.columns} + pass.shift),
        first_corner_(pass.shift + Offset2{strip.rows.begin, 0}),
        cells_(cells),
        scratch_(scratch) {}

  /// `normalization` is applied too, if the filters are a correlation.
  void write(const DivisiveNorm& normalization) const {
    if (rows_.empty()) return;
    const Scratch::Scope scope(scratch_);
    if (packed_.folded) return correlate(*packed_.folded, normalization);
    method_.comparison == Comparison::sparse_distance ? score_sparse() : score_panels();
  }

 private:
  /// The unit whose window has this corner, from the pass's first channel on.
  float* unit(Offset2 corner) const {
    return cells_.cell(corner.y - first_corner_.y, corner.x - first_corner_.x) +
           pass_.first_channel;
  }
  int channel(int member) const { return method_.channel(pass_.group, member); }
  HostView<const float> input() const { return context_.band(step_.input, pass_.input_band); }

  void correlate(const FoldedFilters& folded, const DivisiveNorm& normalization) const {
    const Correlator correlator(context_, step_, pass_, rows_, folded, 1, scratch_);
    const std::int64_t lanes = cells_.lanes();
    for (int y = rows_.begin; y < rows_.end; ++y) {
      const RowPlanes row = correlator.make(y);
      if (normalization.active) context_.kernels.normalize_row(row, normalization);
      float* first = unit({y + pass_.shift.y, corners_.columns.begin});
      // The kernel writes whole vectors, so it leaves the last cells of the row.
      const int whole = row.depth == lanes ? row.width / kPanel * kPanel : 0;
      context_.kernels.interleave(row.first, row.pitch, cells_.lanes(), whole, first);
      for (int m = 0; m < row.depth; ++m) {
        float* out = first + channel(m);
        for (int x = whole; x < row.width; ++x) out[x * lanes] = row.plane(m)[x];
      }
    }
  }

  void score_sparse() const {
    const SparseScorer scorer(context_.kernels, input(), cells_under(corners_, packed_.reach),
                              scratch_);
    for (int m = 0; m < packed_.group->size(); ++m) {
      scorer.score(packed_.sparse[m], corners_, [&](Offset2 corner, float score) {
        unit(corner)[channel(m)] = value_of(packed_.response, score);
      });
    }
  }

  void score_panels() const {
    PanelScorer scorer(context_.kernels, method_.preparation, packed_, scratch_);
    for (std::int64_t first = 0; first < corners_.extent().size(); first += PanelScorer::kBatch) {
      const std::span<const Offset2> places = scorer.load(input(), corners_, first);
      for (int panel = 0; panel < packed_.panels.count(); ++panel) {
        const int member = panel * kPanel;
        const int count = std::min(kPanel, packed_.group->size() - member);
        const bool in_a_row =
            count == kPanel && channel(member + count - 1) == channel(member) + count - 1;
        const float* values = scorer.values(panel);
        for (const Offset2 corner : places) {
          float* cell = unit(corner);
          if (in_a_row) {
            std::memcpy(cell + channel(member), values, kPanel * sizeof(float));
          } else {
            for (int l = 0; l < count; ++l) cell[channel(member + l)] = values[l];
          }
          values += kPanel;
        }
      }
    }
  }

  const Context& context_;
  const FilterStep& step_;
  const FilterPass& pass_;
  const FilterMethod& method_;
  const PackedGroup& packed_;
  Interval rows_;
  Window2 corners_;
  Offset2 first_corner_;  ///< Of the strip's first unit.
  HostView<float> cells_;
  Scratch& scratch_;
};

}  // namespace

void filter_strip(const Context& context, const FilterStep& step, const Strip& strip,
                  HostView<float> cells, Scratch& scratch) {
  std::fill_n(cells.data, cells.extent.height * cells.pitch, 0.0F);
  // Planes are normalized a vector at a time, where one pass has all the channels.
  const FilterMethod& method = context.filters->method;
  Activation rest = step.activation;
  DivisiveNorm in_planes;
  if (method.is_correlation && method.groups_stand_alone && !rest.rescales())
    std::swap(in_planes, rest.normalize);
  for (const FilterPass& pass :
       std::ranges::equal_range(step.passes, strip.band, {}, &FilterPass::output_band)) {
    PassWriter(context, step, pass, strip, cells, scratch).write(in_planes);
  }
  activate(context.kernels, rest, cells);
}

void run(const Context& context, const FilterStep& step) {
  context.for_each(
      strips_of(context.plan.layers[step.output]), [&](const Strip& strip, Worker& worker) {
        filter_strip(context, step, strip, context.cells(step.output, strip), worker.scratch);
      });
}

}  // namespace hmax::cpu
