#include "cpu/correlator.h"

#include "cpu/scoring.h"

namespace hmax::cpu {
namespace {

InputPlanes planes_of(HostView<const float> cells, Scratch& scratch) {
  const auto [depth, height, width] = cells.extent;
  if (depth == 1) return {cells.data, cells.pitch, 0};
  const std::int64_t pitch = round_up(width, kPanel);
  float* planes = scratch.take<float>(depth * pitch * height);
  const std::int64_t lanes = cells.lanes();
  for (int y = 0; y < height; ++y) {
    for (int d = 0; d < depth; ++d) {
      float* out = planes + (d * height + y) * pitch;
      const float* in = cells.row(y) + d;
      for (int x = 0; x < width; ++x) out[x] = in[x * lanes];
    }
  }
  return {planes, pitch, height * pitch};
}

}  // namespace

Correlator::Correlator(const Context& context, const FilterStep& step, const FilterPass& pass,
                       Interval rows, const FoldedFilters& folded, int rows_kept, Scratch& scratch)
    : kernels_(context.kernels),
      folded_(folded),
      scratch_(scratch),
      first_row_(rows.begin),
      width_(pass.units.columns.size()) {
  const PackedGroup& packed = context.filters->groups[pass.group];
  const int count = packed.group->size();
  const HostView<const float> cells =
      context.band(step.input, pass.input_band)
          .crop(cells_under(Window2{rows, pass.units.columns} + pass.shift, packed.reach));
  has_all_ = packed.chords.has_value();
  rows_kept_ = has_all_ ? rows.size() : rows_kept;
  if (packed.chords) {
    const ChordPlanes all({count, rows_kept_, width_}, scratch);
    kernels_.correlate_chords(*packed.chords, cells, all, scratch);
    first_ = all.first;
    row_pitch_ = all.pitch;
    plane_pitch_ = all.plane_size;
  } else {
    input_ = planes_of(cells, scratch);
    plane_pitch_ = round_up(width_, kPanel) + kPanel;
    row_pitch_ = count * plane_pitch_;
    first_ = scratch.take<float>(rows_kept_ * row_pitch_);
  }
}

RowPlanes Correlator::make(int y) const {
  const RowPlanes out{row(y), plane_pitch_, static_cast<int>(folded_.filters.size()), width_};
  if (has_all_) return out;
  InputPlanes windows = input_;
  windows.first += (y - first_row_) * input_.pitch;
  kernels_.correlate_row(folded_, windows, out, scratch_);
  return out;
}

}  // namespace hmax::cpu
