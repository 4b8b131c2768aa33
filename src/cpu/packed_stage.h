#pragma once

#include <optional>
#include <vector>

#include "cpu/kernels.h"
#include "plan/filter_method.h"

namespace hmax::cpu {

enum class Search { screened, exhaustive };

/// One filter group, in each form that its stage can need.
struct PackedGroup {
  const FilterGroup* group = nullptr;
  Response response;
  int dilation = 1;
  Extent3 reach;                       ///< The cells from one corner of a window to the other.
  std::optional<LineProgram> program;  ///< For a correlation.
  std::optional<ChordFilters> chords;  ///< In its place, if the filters allow.
  std::vector<SparseFilter> sparse;    ///< For a sparse stage, which has nothing else.
  /// In cell order for distances without a dilation. Otherwise as PreparedWindows are.
  Panels panels;
  HostBuffer<float> cell_order;  ///< In the first case, the filters one by one, with slack.
  std::optional<Screen> screen;
  std::optional<DotScreen> dot_screen;
  std::vector<float> whitening_mean;
  Panels whitening;  ///< Triangular. The filters above are turned to suit it.

  const float* filter(int member) const {
    return cell_order.data() + std::int64_t{member} * cell_order_size(group->shape);
  }
  /// The layout of this group's windows in a band of this pitch.
  Windows windows_in(std::int64_t pitch, std::span<const float* const> corners) const {
    return {corners, group->shape.height, group->shape.width * lanes_of(group->shape.depth), pitch};
  }
};

struct PackedStage {
  PackedStage(FilterMethod filter_method, Search search, const Kernels& kernels);

  /// Whether a Competition finds its responses.
  bool competes() const { return method.competition > 0 && groups.front().dot_screen; }

  FilterMethod method;
  std::vector<PackedGroup> groups;
};

}  // namespace hmax::cpu
