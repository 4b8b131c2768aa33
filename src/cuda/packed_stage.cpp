#include "cuda/packed_stage.h"

#include <algorithm>
#include <optional>

#include "cuda/pack_folds.h"
#include "cuda/search/pack_halves.h"

namespace hmax::cuda {
namespace {

template <class Visit>
void for_each_value(Extent3 shape, Visit visit) {
  for (int d = 0; d < shape.depth; ++d) {
    for (int y = 0; y < shape.height; ++y) {
      for (int x = 0; x < shape.width; ++x) visit(Offset3{d, y, x});
    }
  }
}

/// Turns arrays in [depth, y, x] order into Filters::rows.
std::vector<float> as_rows(const std::vector<float>& values, const Filters& filters) {
  const Extent3 shape = filters.shape;
  const std::int64_t count = std::ssize(values) / shape.size();
  std::vector<float> rows(count * filters.pitch());
  put_in_cell_order(shape, values, rows, filters.pitch());
  return rows;
}

/// f.(M x) = (M'f).x, so a window needs whitening only for its energy.
std::vector<float> fold_whitening(const FilterGroup& group, const Whitening& whitening) {
  const std::int64_t size = group.shape.size();
  std::vector<float> folded;
  for (int m = 0; m < group.size(); ++m) {
    std::vector<double> sums(size);
    for (std::int64_t i = 0; i < size; ++i) {
      const double weight = group.filter(m)[i];
      for (std::int64_t j = 0; j < size; ++j) sums[j] += weight * whitening.matrix[i * size + j];
    }
    folded.insert(folded.end(), sums.begin(), sums.end());
  }
  return folded;
}

std::vector<Weight> as_weights(const FilterGroup& group, int weight_count, int dilation) {
  const Extent3 shape = group.shape;
  std::vector<Weight> weights(std::int64_t{weight_count} * group.size());
  for (int m = 0; m < group.size(); ++m) {
    const std::span<const float> filter = group.filter(m);
    const std::vector<int> strongest = strongest_channels(shape, filter);
    std::int64_t next = 0;
    for_each_value({1, shape.height, shape.width}, [&](Offset3 cell) {
      const int channel = strongest[shape.index(cell)];
      const Interval channels =
          weight_count == shape.size() ? Interval{0, shape.depth} : Interval{channel, channel + 1};
      for (int d = channels.begin; d < channels.end; ++d) {
        weights[next++ * group.size() + m] = {cell.y * dilation,
                                              cell.x * dilation * lanes_of(shape.depth) + d,
                                              filter[shape.index({d, cell.y, cell.x})]};
      }
    });
  }
  return weights;
}

}  // namespace

PackedStage::PackedStage(const FilterMethod& method, Search search) : bank_(method.bank) {
  const bool sparse = method.comparison == Comparison::sparse_distance;
  const bool screens = search != Search::float32 && method.feeds(Consumer::global_pool) &&
                       bank_->shape(0).depth > 1 && method.dilation == 1;
  std::optional<DistancePacker> distances;
  if (screens && method.comparison == Comparison::distance)
    rounding_ = distances.emplace(*bank_).rounding(uploads_);

  for (int g = 0; g < std::ssize(bank_->groups()); ++g) {
    const FilterGroup& group = bank_->groups()[g];
    Filters& filters = groups_.emplace_back(describe(method, g));
    const std::vector<float> rows =
        as_rows(group.whitening ? fold_whitening(group, *group.whitening) : group.values, filters);
    filters.rows = uploads_.add(rows);
    if (method.is_correlation)
      folds_.push_back(pack_folds(FoldedFilters(group, filters.response), uploads_));
    if (method.preparation.plain() && (sparse || method.feeds(Consumer::localized_pool))) {
      filters.weight_count =
          static_cast<int>(sparse ? group.shape.plane().size() : group.shape.size());
      filters.weights = uploads_.add(as_weights(group, filters.weight_count, method.dilation));
    }
    Halves& halves = halves_.emplace_back();
    if (distances) halves = distances->pack(group, search == Search::cascade, uploads_);
    // The margin of the dot screen is for windows of at most unit length.
    if (screens && is_normalized(filters.response.kind))
      halves = pack_dots(rows, filters.pitch(), uploads_);
  }
  device_groups_ = uploads_.add(groups_);

  std::vector<Response> responses(lanes_of(bank_->size()));
  for (int i = 0; i < bank_->size(); ++i) responses[i] = method.responses[bank_->group_of(i)];
  responses_ = uploads_.add(responses);
  // Such copies may still be under way, and the streams that run batches do not wait for them.
  check(cudaDeviceSynchronize(), "uploading filters");
}

bool PackedStage::can_cascade() const {
  return std::ranges::any_of(halves_, [](const Halves& halves) { return halves.codes != nullptr; });
}

Filters PackedStage::describe(const FilterMethod& method, int index) {
  const FilterGroup& group = bank_->groups()[index];
  std::vector<int> channels(group.size());
  for (int m = 0; m < group.size(); ++m) channels[m] = method.channel(index, m);
  Filters filters{.shape = group.shape,
                  .count = group.size(),
                  .response = method.responses[index],
                  .dilation = method.dilation,
                  .channels = uploads_.add(channels),
                  .normalizes = method.preparation.contrast.has_value(),
                  .contrast = static_cast<float>(method.preparation.contrast.value_or(0))};
  if (method.feeds(Consumer::localized_pool)) {
    std::vector<Origin> origins(group.size());
    for (int m = 0; m < group.size(); ++m) origins[m] = bank_->origins[group.indices[m]];
    filters.origins = uploads_.add(origins);
  }
  if (group.whitening) {
    filters.centre = uploads_.add(as_rows(group.whitening->mean, filters));
    filters.whitening = uploads_.add(as_rows(group.whitening->matrix, filters));
  }
  return filters;
}

}  // namespace hmax::cuda
