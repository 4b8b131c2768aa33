#include "model/filter_bank.h"

#include <algorithm>
#include <cassert>

#include "core/view.h"

namespace hmax {

void FilterBank::add(Extent3 shape, std::span<const float> values) {
  assert(std::ssize(values) == shape.size());
  auto group = std::ranges::find(groups_, shape, &FilterGroup::shape);
  if (group == groups_.end()) group = groups_.insert(group, {.shape = shape});
  group->indices.push_back(size());
  group->values.insert(group->values.end(), values.begin(), values.end());
  memberships_.push_back({static_cast<int>(group - groups_.begin()), group->size() - 1});
}

void FilterBank::set_whitening(int group, Whitening whitening) {
  assert(std::ssize(whitening.mean) == groups_[group].shape.size());
  assert(whitening.matrix.size() == whitening.mean.size() * whitening.mean.size());
  groups_[group].whitening = std::move(whitening);
}

bool FilterBank::is_whitened() const {
  return !groups_.empty() && std::ranges::all_of(groups_, [](const FilterGroup& group) {
    return group.whitening.has_value();
  });
}

FilterBank FilterBank::one_by_one() const {
  FilterBank single;
  for (const FilterGroup& group : groups_) {
    for (int m = 0; m < group.size(); ++m) {
      const std::span<const float> values = group.filter(m);
      single.groups_.push_back(
          {group.shape, {single.size()}, {values.begin(), values.end()}, group.whitening});
      single.memberships_.push_back({single.size(), 0});
    }
  }
  return single;
}

FilterBank FilterBank::subset(std::span<const int> indices) const {
  FilterBank part;
  part.provenance = provenance;
  for (const int index : indices) {
    part.add(shape(index), values(index));
    FilterGroup& group = part.groups_[part.memberships_.back().group];
    if (group.size() == 1) group.whitening = groups_[group_of(index)].whitening;
    if (!origins.empty()) part.origins.push_back(origins[index]);
    if (!sources.empty()) part.sources.push_back(sources[index]);
  }
  return part;
}

bool same_filters(const FilterBank& a, const FilterBank& b) {
  bool same = a.size() == b.size();
  for (int i = 0; same && i < a.size(); ++i)
    same = a.shape(i) == b.shape(i) && std::ranges::equal(a.values(i), b.values(i));
  return same;
}

void put_in_cell_order(Extent3 shape, std::span<const float> values, std::span<float> ordered,
                       std::int64_t pitch) {
  const std::int64_t cells = shape.plane().size();
  const int lanes = lanes_of(shape.depth);
  const float* in = values.data();
  for (std::int64_t m = 0; m < std::ssize(values) / shape.size(); ++m) {
    for (int d = 0; d < shape.depth; ++d) {
      for (std::int64_t i = 0; i < cells; ++i) ordered[m * pitch + i * lanes + d] = *in++;
    }
  }
}

std::vector<int> strongest_channels(Extent3 shape, std::span<const float> filter) {
  const std::int64_t cells = shape.plane().size();
  std::vector<int> strongest(cells, 0);
  for (std::int64_t i = 0; i < cells; ++i) {
    float greatest = filter[i];
    for (int d = 1; d < shape.depth; ++d) {
      strongest[i] += (d - strongest[i]) * (filter[d * cells + i] > greatest);  // Spares a branch.
      greatest = std::max(greatest, filter[d * cells + i]);
    }
  }
  return strongest;
}

}  // namespace hmax
