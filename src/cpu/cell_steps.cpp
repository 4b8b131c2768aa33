// The steps that work within each cell.
#include "cpu/chain.h"

namespace hmax::cpu {
namespace {

class EnergyMaker final : public RowMaker {
 public:
  EnergyMaker(const EnergyStep& step, const BandJob& job)
      : RowMaker(Layout::planes),
        kernels_(job.context.kernels),
        step_(step),
        input_(job.context, step.input, job.band, Layout::planes, job.worker) {}

  void make(Interval rows, const Rows& out) override {
    const Rows in = input_.get(rows);
    for (int y = 0; y < rows.size(); ++y) {
      kernels_.group_lengths(in.planes(y), step_.groups, out.planes(y));
      activate(kernels_, step_.activation, out.planes(y));
    }
  }

 private:
  const Kernels& kernels_;
  const EnergyStep& step_;
  BandReader input_;
};

}  // namespace

void activate(const Kernels& kernels, const Activation& how, const RowPlanes& row) {
  const auto plane = [&](int d) { return std::span(row.plane(d), row.width); };
  for (int d = 0; how.rescales() && d < row.depth; ++d) kernels.rescale(plane(d), 1, how);
  if (how.normalize.active) kernels.normalize_row(row, how.normalize);
  if (how.inhibit > 0) kernels.inhibit_row(row, static_cast<float>(how.inhibit));
  if (how.compete > 0) kernels.compete_row(row, static_cast<float>(how.compete));
  for (int d = 0; how.power != 1 && d < row.depth; ++d) kernels.raise(plane(d), how);
}

void activate(const Kernels& kernels, const Activation& how, HostView<float> cells) {
  const int depth = cells.extent.depth;
  const Activation coupling{.normalize = how.normalize, .inhibit = how.inhibit};
  for (int y = 0; y < cells.extent.height; ++y) {
    const std::span row(cells.row(y), cells.row_size());
    if (how.rescales()) kernels.rescale(row, depth, how);
    for (int x = 0; how.couples_channels() && x < cells.extent.width; ++x) {
      float* cell = cells.cell(y, x);
      coupling.apply(cell, depth);
      if (how.compete > 0) kernels.compete(std::span(cell, depth), static_cast<float>(how.compete));
    }
    if (how.power != 1) kernels.raise(row, how);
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

std::unique_ptr<RowMaker> maker_for(const EnergyStep& step, const BandJob& job) {
  return std::make_unique<EnergyMaker>(step, job);
}

void run(const Context& context, const EnergyStep& step) {
  store(context, step);
}

}  // namespace hmax::cpu
