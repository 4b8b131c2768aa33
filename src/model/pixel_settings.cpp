#include "model/pixel_settings.h"

#include <algorithm>

namespace hmax {
namespace {

/// What becomes of a layer if all pixels are multiplied by a positive number.
enum class Effect { none, proportional, other };

Effect effect_of(const Filter& filter) {
  // One that only guards against dividing by 0: a window of the faintest grey has more energy.
  constexpr double kIdleEpsilon = 1e-6;
  if (filter.contrast || filter.whiten || uses_distance(filter.response)) return Effect::other;
  if (!is_normalized(filter.response)) return Effect::proportional;
  return filter.epsilon <= kIdleEpsilon ? Effect::none : Effect::other;
}

/// Where its input is proportional to the pixels.
Effect effect_of(const Stage& stage) {
  if (std::holds_alternative<Readout>(stage.operation)) return Effect::other;
  if (const auto* contrast = std::get_if<LocalContrast>(&stage.operation))
    return contrast->log_range ? Effect::none : Effect::other;
  const Effect effect = stage.filter() ? effect_of(*stage.filter()) : Effect::proportional;
  const Activation& then = stage.activation;
  const bool bends = then.offset != 0 || then.normalize.active || then.power != 1;
  return effect == Effect::proportional && bends ? Effect::other : effect;
}

}  // namespace

PixelSettings pixel_settings(const Model& model, std::span<const int> exports) {
  const Input& input = model.input;
  std::vector<Effect> effects;
  const auto effect_on = [&](int stage) {
    if (stage != kInputStage) return effects[stage];
    return input.fit == Fit::pad ? Effect::other : Effect::proportional;
  };
  const auto all_have = [&](std::span<const int> stages, Effect effect) {
    return std::ranges::count(stages, effect, effect_on) == std::ssize(stages);
  };
  for (int stage = 0; stage < std::ssize(model.stages); ++stage) {
    const std::vector<int> inputs = model.inputs_of(stage);
    if (all_have(inputs, Effect::proportional)) {
      effects.push_back(effect_of(model.stages[stage]));
    } else {
      effects.push_back(all_have(inputs, Effect::none) ? Effect::none : Effect::other);
    }
  }
  return {input.colour, input.background, input.range, all_have(exports, Effect::none)};
}

}  // namespace hmax
