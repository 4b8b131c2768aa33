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
  const auto length = static_cast<int>(shape.size());
  packed.whitening_mean = without_padding(shape, whitening.mean);
  // Rows must be put in that order too.
  const std::vector<float> rows = without_padding(shape, whitening.matrix);
  std::vector<float> matrix(rows.size());
  const std::int64_t cells = shape.plane().size();
  for (std::int64_t row = 0; row < length; ++row)
    std::copy_n(&rows[row * length], length,
                &matrix[(row % cells * shape.depth + row / cells) * length]);
  const TriangularForm form = triangular_form(matrix, length);
  packed.whitening = Panels(form.triangle, length);
  const std::vector<float> unturned(filters.begin(), filters.end());
  dot_table(unturned, form.turn, length, [&](std::int64_t m, std::span<const float> turned) {
    std::ranges::copy(turned, &filters[m * length]);
  });
}

/// For windows that are compared where they lie.
void pack_for_bands(PackedGroup& packed, bool screens, const Kernels& kernels) {
  const FilterGroup& group = *packed.group;
  const int length = cell_order_size(group.shape);
  const std::int64_t size = std::int64_t{group.size()} * length;
  const std::span ordered(packed.cell_order.grow_to(size + kSlack), size);
  std::fill_n(ordered.data(), size + kSlack, 0.0F);
  put_in_cell_order(group.shape, group.values, ordered, length);
  packed.panels = Panels(ordered, length);
  if (screens && Screen::suits(group)) packed.screen.emplace(group, packed.panels, kernels);
}

}  // namespace

PackedStage::PackedStage(FilterMethod filter_method, Search search, const Kernels& kernels)
    : method(std::move(filter_method)), groups(method.bank->groups().size()) {
  // Below this level, so many responses outlast the competition that the dense kernel is quicker.
  const bool competes = method.competition >= 0.5;
  const bool screens = search == Search::screened && kernels.screen != nullptr &&
                       (competes || method.feeds(Consumer::global_pool));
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
      packed.chords = ChordFilters::of(group, packed.response);
      if (!packed.chords) packed.program.emplace(FoldedFilters(group, packed.response));
    }
    if (method.comparison == Comparison::distance && method.dilation == 1)
      return pack_for_bands(packed, screens, kernels);
    std::vector<float> filters = without_padding(group.shape, group.values);
    const auto length = static_cast<int>(group.shape.size());
    if (group.whitening) pack_whitening(packed, *group.whitening, filters);
    packed.panels = Panels(filters, length);
    if (screens && method.comparison == Comparison::dot && DotScreen::suits(group)) {
      packed.dot_screen.emplace(filters, group.size(), length,
                                competes ? DotScreen::Steps::shared : DotScreen::Steps::own,
                                *kernels.dots);
    }
  });
}

}  // namespace hmax::cpu
