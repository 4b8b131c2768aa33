// Slides a classifier over a layer. Each row of the input meets all rows of the weights at once,
// and adds to the rows of scores that it belongs to, so no row of it is kept.
#include <algorithm>

#include "cpu/chain.h"

namespace hmax::cpu {
namespace {

class Scorer {
 public:
  Scorer(const Context& context, const ReadoutStep& step, const Strip& part, Worker& worker)
      : kernels_(context.kernels),
        how_((*step.readout.bands)[part.band]),
        known_(context.plan.layers[step.input].bands[part.band].known()),
        rows_(part.rows),
        scores_(context.band(step.output, part.band)),
        lanes_(lanes_of(how_.extent.depth)),
        length_(how_.extent.width * lanes_),
        width_((scores_.extent.width - 1) * how_.window_step +
               (how_.extent.width - 1) * how_.unit_step + 1),
        input_(context, step.input, part.band, Layout::cells, worker),
        centred_(worker.rows.take<float>(std::int64_t{round_up(width_, how_.unit_step)} * lanes_)) {
    for (int x = 0; x < scores_.extent.width; ++x)
      windows_.push_back(place_of(x * how_.window_step));
  }

  void run() {
    std::fill(scores_.row(rows_.begin), scores_.row(rows_.end), how_.constant);
    const int last = (rows_.end - 1) * how_.window_step + (how_.extent.height - 1) * how_.unit_step;
    std::vector<const float*> weights;
    std::vector<float*> sums;
    for (int row = rows_.begin * how_.window_step; row <= last; ++row) {
      weights.clear();
      sums.clear();
      for (int i = 0; i < how_.extent.height; ++i) {
        const int top = row - i * how_.unit_step;
        if (top % how_.window_step != 0 || !rows_.contains(top / how_.window_step)) continue;
        weights.push_back(&how_.weights[std::int64_t{i} * length_]);
        sums.push_back(scores_.row(top / how_.window_step));
      }
      if (sums.empty()) continue;
      centre(row);
      kernels_.add_dots(windows_, weights, length_, sums);
    }
  }

 private:
  /// Cells that are a unit step apart lie side by side, so that a window's row is contiguous.
  float* place_of(int x) const {
    const std::int64_t run = divide_up(width_, how_.unit_step);
    return centred_ + (x % how_.unit_step * run + x / how_.unit_step) * lanes_;
  }

  void centre(int row) {
    const int stored = row - known_.rows.begin;
    const HostView<float> cells =
        known_.rows.contains(row) ? input_.get({stored, stored + 1}).cells() : HostView<float>();
    const float* centre = how_.centre.data();
    for (int x = 0; x < width_; ++x) {
      if (known_.contains({row, x})) {
        const float* cell = cells.cell(0, x - known_.columns.begin);
        std::transform(cell, cell + lanes_, centre, place_of(x), std::minus());
      } else {
        std::transform(centre, centre + lanes_, place_of(x), std::negate());
      }
    }
  }

  const Kernels& kernels_;
  const Readout::Band& how_;
  Window2 known_;
  Interval rows_;
  HostView<float> scores_;
  int lanes_;
  int length_;  ///< Of a row of the weights.
  int width_;   ///< The input's units that any window reads.
  BandReader input_;
  float* centred_;
  std::vector<const float*> windows_;  ///< Where each starts in `centred_`.
};

}  // namespace

void run(const Context& context, const ReadoutStep& step) {
  context.for_each(parts_of(context, step.output), [&](const Strip& part, Worker& worker) {
    Scorer(context, step, part, worker).run();
  });
}

}  // namespace hmax::cpu
