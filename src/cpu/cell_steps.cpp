// The steps that work within each cell.
#include <algorithm>

#include "cpu/steps.h"

namespace hmax::cpu {

void activate(const Kernels& kernels, const Activation& how, HostView<float> cells) {
  if (!how.active()) return;
  const int depth = cells.extent.depth;
  Activation before = how;
  before.compete = 0;
  before.power = 1;
  const Activation after{.power = how.power, .power_offset = how.power_offset};
  for (int y = 0; y < cells.extent.height; ++y) {
    for (int x = 0; x < cells.extent.width; ++x) {
      float* cell = cells.cell(y, x);
      before.apply(cell, depth);
      if (how.compete > 0) kernels.compete(std::span(cell, depth), static_cast<float>(how.compete));
      after.apply(cell, depth);
    }
  }
}

void activate(const Context& context, const Activation& how, int layer) {
  if (!how.active()) return;
  context.for_each(strips_of(context.plan.layers[layer]), [&](const Strip& strip, Worker&) {
    activate(context.kernels, how, context.cells(layer, strip));
  });
}

void run(const Context& context, const ActivationStep& step) {
  activate(context, step.activation, step.layer);
}

void run(const Context& context, const EnergyStep& step) {
  context.for_each(strips_of(context.plan.layers[step.input]), [&](const Strip& strip, Worker&) {
    context.kernels.group_lengths(context.cells(step.input, strip), step.groups,
                                  context.cells(step.output, strip));
  });
}

}  // namespace hmax::cpu
