#include "cpu/packed_stage.h"

#include "cpu/dot_table.h"
#include "cpu/workers.h"
#include "model/linear_algebra.h"

namespace hmax::cpu {
namespace {

/// Windows and `filters` may be turned alike. One turn makes the whitening triangular, which halves
/// its cost.
void pack_whitening(PackedGroup& packed, const Whitening& whitening, std::span<float> filters) {
  const Extent3 shape = packed.group->shape;
  const int length = cell_order_size(shape);
  packed.whitening_mean = to_cell_order(shape, whitening.mean);
  // Rows must be put in cell order too, with zeros for the padding lanes.
  const std::vector<float> rows = to_cell_order(shape, whitening.matrix);
  std::vector<float> matrix(std::int64_t{length} * length);
  const std::int64_t cells = shape.plane().size();
  for (std::int64_t row = 0; row < shape.size(); ++row) {
    const std::int64_t place = row % cells * lanes_of(shape.depth) + row / cells;
    std::copy_n(&rows[row * length], length, &matrix[place * length]);
  }
  const TriangularForm form = triangular_form(matrix, length);
  packed.whitening = Panels(form.triangle, length);
  const std::vector<float> unturned(filters.begin(), filters.end());
  dot_table(unturned, form.turn, length, [&](std::int64_t m, std::span<const float> turned) {
    std::ranges::copy(turned, &filters[m * length]);
  });
}

}  // namespace

PackedStage::PackedStage(FilterMethod filter_method, Search search, const Kernels& kernels)
    : method(std::move(filter_method)), groups(method.bank->groups().size()) {
  const bool screens = search == Search::screened && kernels.screen != nullptr &&
                       method.feeds(Consumer::global_pool);
  Workers::run_each(std::ssize(groups), [&](std::int64_t g) {
    const FilterGroup& group = method.bank->groups()[g];
    PackedGroup& packed = groups[g];
    packed.group = &group;
    packed.response = method.responses[g];
    packed.dilation = method.dilation;
    packed.reach = {group.shape.depth, (group.shape.height - 1) * method.dilation + 1,
                    (group.shape.width - 1) * method.dilation + 1};
    if (method.comparison == Comparison::sparse_distance) {
      for (int m = 0; m < group.size(); ++m)
        packed.sparse.emplace_back(group.shape, group.filter(m), method.dilation);
      return;
    }
    if (method.is_correlation) {
      packed.folded.emplace(group, packed.response);
      // A single filter would leave half of a walk idle.
      if (group.size() > 1) packed.chords = ChordFilters::of(group, packed.response);
    }
    const int length = cell_order_size(group.shape);
    const std::int64_t size = std::int64_t{group.size()} * length;
    const std::span ordered(packed.cell_order.grow_to(size + kSlack), size);
    std::fill_n(ordered.data(), size + kSlack, 0.0F);
    put_in_cell_order(group.shape, group.values, ordered, length);
    if (group.whitening) pack_whitening(packed, *group.whitening, ordered);
    packed.panels = Panels(ordered, length);
    if (!screens) return;
    if (method.comparison == Comparison::distance) {
      if (method.dilation == 1 && Screen::suits(group))
        packed.screen.emplace(group, packed.panels, kernels);
    } else if (DotScreen::suits(group)) {
      packed.dot_screen.emplace(ordered, group.size(), length, *kernels.dots);
    }
  });
}

}  // namespace hmax::cpu
