// The stages that filter one plane as a whole. They see its known units alone.
#include "plan/builder.h"

namespace hmax {
namespace {

std::vector<int> mirrored(int count, int padding) {
  std::vector<int> units;
  for (int i = -padding; count > 0 && i < count + padding; ++i)
    units.push_back(resolve(Address::mirror, i, count));
  return units;
}

Padding padding_of(const Band& band, int padding) {
  return {mirrored(band.rows.known.size(), padding), mirrored(band.columns.known.size(), padding)};
}

/// `count` blocks of known units, of which the first starts at `origin`.
Axis axis_of_blocks(const Axis& input, int count, int origin, int step, int block) {
  return whole_axis(count, input.centre(input.known.begin + origin + (block - 1) / 2.0),
                    input.spacing * step);
}

/// Adds the units that the blocks take to `taken`. It has none unless all that were asked for fit.
Axis sample_axis(const Axis& input, const Fourier& how, std::vector<int>& taken) {
  const int room = input.known.size() - how.origin - how.block;
  const int fitting = room < 0 ? 0 : room / how.step + 1;
  const int count = how.count > fitting ? 0 : how.count.value_or(fitting);
  for (int unit = 0; unit < count; ++unit) {
    for (int i = 0; i < how.block; ++i)
      taken.push_back(how.padding + how.origin + unit * how.step + i);
  }
  return axis_of_blocks(input, count, how.origin, how.step, how.block);
}

/// As many whole cells as fit, in the middle of the axis.
struct GridAxis {
  GridAxis(const Axis& input, int step, int margin) : first(input.known.size() % step / 2) {
    const int size = input.known.size();
    axis = axis_of_blocks(input, size / step, first, step, step);
    kept = intersect(Interval{-margin, step + margin},
                     {-first - (axis.count - 1) * step, size - first});
  }

  int first;
  Axis axis;
  Interval kept;
};

template <class Work>
int add_step(PlanBuilder& builder, Work work, LayerType type, const std::vector<BandAxes>& bands,
             int stage) {
  const Frame frame = builder.plan.layers[work.input].frame;
  const int output = work.output = builder.add_layer(type, frame, bands, Storage::aligned);
  builder.plan.steps.push_back({stage, std::move(work)});
  return output;
}

}  // namespace

int plan_plane(PlanBuilder& builder, int input, const LocalContrast& how, LayerType type,
               int stage) {
  const Band band = builder.plan.layers[input].bands.front();
  return add_step(
      builder, ContrastStep{.input = input, .how = how, .padding = padding_of(band, how.padding)},
      type, {{band.rows, band.columns}}, stage);
}

int plan_plane(PlanBuilder& builder, int input, const Fourier& how, LayerType type, int stage) {
  const Band band = builder.plan.layers[input].bands.front();
  FourierStep step{.input = input, .how = how, .padding = padding_of(band, how.padding)};
  const BandAxes axes{sample_axis(band.rows, how, step.rows),
                      sample_axis(band.columns, how, step.columns)};
  return add_step(builder, std::move(step), type, std::vector(type.bands, axes), stage);
}

int plan_plane(PlanBuilder& builder, int input, const Wavelets& how, LayerType type, int stage) {
  const Band band = builder.plan.layers[input].bands.front();
  WaveletStep step{.input = input, .how = how};
  std::vector<BandAxes> bands;
  for (int b = 0; b < type.bands; ++b) {
    const int side = one_or_each(how.step, b);
    const GridAxis rows(band.rows, side, how.margin(b));
    const GridAxis columns(band.columns, side, how.margin(b));
    step.grids.push_back({{rows.first, columns.first}, side, {rows.kept, columns.kept}});
    bands.push_back({rows.axis, columns.axis});
  }
  return add_step(builder, std::move(step), type, bands, stage);
}

}  // namespace hmax
