#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/extent.h"

namespace hmax {

/// Where a prototype was cut: its band, and its centre as fractions of the frame.
struct Origin {
  int band = 0;
  float y = 0;
  float x = 0;
};

/// A window x of K values, in [depth, y, x] order, becomes matrix (x - mean).
struct Whitening {
  std::vector<float> mean;    ///< K values.
  std::vector<float> matrix;  ///< K rows of K values.
};

/// The filters of one shape.
struct FilterGroup {
  Extent3 shape;
  std::vector<int> indices;   ///< Each filter's place in the bank, ascending.
  std::vector<float> values;  ///< [filter, depth, y, x]
  std::optional<Whitening> whitening;

  int size() const { return static_cast<int>(indices.size()); }
  std::span<const float> filter(int member) const {
    return std::span(values).subspan(member * shape.size(), shape.size());
  }
};

/// Filters grouped by shape, in order of each shape's first appearance. It remembers file order.
class FilterBank {
 public:
  /// Appends a filter whose values are in [depth, y, x] order.
  void add(Extent3 shape, std::span<const float> values);
  void set_whitening(int group, Whitening whitening);

  int size() const { return static_cast<int>(memberships_.size()); }
  const std::vector<FilterGroup>& groups() const { return groups_; }
  int group_of(int index) const { return memberships_[index].group; }
  Extent3 shape(int index) const { return groups_[group_of(index)].shape; }
  std::span<const float> values(int index) const {
    return groups_[group_of(index)].filter(memberships_[index].member);
  }
  bool is_whitened() const;
  /// The filters of each group in turn, each as a group of its own.
  FilterBank one_by_one() const;
  /// The filters at `indices`, with all that belongs to them.
  FilterBank subset(std::span<const int> indices) const;

  std::vector<Origin> origins;       ///< One a filter, or none.
  std::vector<std::string> sources;  ///< The image that each filter was cut from, or none.
  std::string provenance;            ///< JSON, or empty.

 private:
  struct Membership {
    int group;
    int member;
  };

  std::vector<FilterGroup> groups_;
  std::vector<Membership> memberships_;
};

/// Whether they have the same shapes and values, in the same order.
bool same_filters(const FilterBank& a, const FilterBank& b);

/// From arrays in [depth, y, x] order to the order of a band, each `pitch` values after the last.
/// Padding lanes are left as they are.
void put_in_cell_order(Extent3 shape, std::span<const float> values, std::span<float> ordered,
                       std::int64_t pitch);

/// For each cell of a filter, row by row, the channel where it is largest (the first on ties).
/// A sparse stage compares only these entries.
std::vector<int> strongest_channels(Extent3 shape, std::span<const float> filter);

}  // namespace hmax
