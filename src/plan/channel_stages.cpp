// The stages that keep their input's units, and change its channels.
#include <cmath>

#include "core/message.h"
#include "plan/builder.h"

namespace hmax {
namespace {

std::vector<BandAxes> axes_of(const Layer& layer) {
  std::vector<BandAxes> axes;
  axes.reserve(layer.bands.size());
  for (const Band& band : layer.bands) axes.push_back({band.rows, band.columns});
  return axes;
}

/// Whether each unit lies within half a step of its counterpart, in the image.
bool coincide(const Axis& a, const FrameAxis& a_frame, const Axis& b, const FrameAxis& b_frame) {
  const auto is_near = [&](int unit) {
    return std::abs(a_frame.to_image(a.centre(unit)) - b_frame.to_image(b.centre(unit))) <=
           a.spacing * a_frame.scale / 2 + kCoordinateSlack;
  };
  return a.known == b.known && (a.count == 0 || (is_near(0) && is_near(a.count - 1)));
}

void require_same_units(const Layer& first, const Layer& other) {
  const auto name = [](const Layer& layer) { return layer.name.empty() ? kInputName : layer.name; };
  for (int b = 0; b < std::ssize(first.bands); ++b) {
    const Band& one = first.bands[b];
    const Band& two = other.bands[b];
    const bool same_size = one.extent().plane() == two.extent().plane();
    if (same_size && coincide(one.rows, first.frame.rows, two.rows, other.frame.rows) &&
        coincide(one.columns, first.frame.columns, two.columns, other.frame.columns)) {
      continue;
    }
    throw ImageError(text(name(first), " and ", name(other), " cannot be joined: in band ", b,
                          same_size ? " their units lie at different places"
                                    : text(" they have ", one.extent().plane(), " and ",
                                           two.extent().plane(), " units"),
                          "; give them the same sizes, steps, borders or grids"));
  }
}

}  // namespace

EnergyStep plan_energy(PlanBuilder& builder, int input, const Energy& energy, LayerType type,
                       Storage storage) {
  const Layer source = builder.plan.layers[input];
  return {input, builder.add_layer(type, source.frame, axes_of(source), storage), energy.groups};
}

int plan_join(PlanBuilder& builder, std::span<const int> inputs, LayerType type, int stage) {
  Plan& plan = builder.plan;
  const Layer first = plan.layers[inputs.front()];
  std::vector<BandAxes> axes = axes_of(first);
  for (const int input : inputs) {
    const Layer& other = plan.layers[input];
    require_same_units(first, other);
    for (std::size_t b = 0; b < axes.size(); ++b) {
      axes[b].rows.complete = intersect(axes[b].rows.complete, other.bands[b].rows.complete);
      axes[b].columns.complete =
          intersect(axes[b].columns.complete, other.bands[b].columns.complete);
    }
  }
  const int output = builder.add_layer(type, first.frame, axes, Storage::aligned);
  CopyStep step{.output = output};
  for (int b = 0; b < type.bands; ++b) {
    const Slot& target = plan.slot(output, b);
    int channel = 0;
    for (const int input : inputs) {
      const int depth = plan.layers[input].depth;
      step.copies.push_back({plan.slot(input, b),
                             {{target, {0, depth}, channel}},
                             unmoved(target.extent.height),
                             unmoved(target.extent.width)});
      channel += depth;
    }
  }
  plan.steps.push_back({stage, std::move(step)});
  return output;
}

}  // namespace hmax
