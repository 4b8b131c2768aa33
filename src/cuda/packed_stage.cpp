#include "cuda/packed_stage.h"

#include <algorithm>
#include <cmath>

#include "cuda/search/half.h"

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
  const float* value = values.data();
  for (std::int64_t i = 0; i < count; ++i) {
    const auto row = HostView<float>::dense(&rows[i * filters.pitch()], shape);
    for_each_value(shape, [&](Offset3 at) { row[at] = *value++; });
  }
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

std::vector<float4> as_columns(const FilterGroup& group) {
  std::vector<float4> columns;
  for (int first = 0; first < group.size(); first += kSlice) {
    for (int x = 0; x < group.shape.width; ++x) {
      for (int y = 0; y < group.shape.height; ++y) {
        const auto value = [&](int m) {
          return m < group.size() ? group.filter(m)[group.shape.index({0, y, x})] : 0.0F;
        };
        columns.push_back({value(first), value(first + 1), value(first + 2), value(first + 3)});
      }
    }
  }
  return columns;
}

std::vector<Weight> as_weights(const FilterGroup& group, int weight_count) {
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
        weights[next++ * group.size() + m] = {cell.y, cell.x * lanes_of(shape.depth) + d,
                                              filter[shape.index({d, cell.y, cell.x})]};
      }
    });
  }
  return weights;
}

/// Distances do not change when both sides move, and halves are finest around 0.
std::vector<float> channel_means(const FilterBank& bank) {
  const int depth = bank.shape(0).depth;
  std::vector<double> sums(lanes_of(depth));
  double cells = 0;
  for (int i = 0; i < bank.size(); ++i) {
    const float* value = bank.values(i).data();
    for_each_value(bank.shape(i), [&](Offset3 at) { sums[at.d] += *value++; });
    cells += static_cast<double>(bank.shape(i).plane().size());
  }
  for (double& sum : sums) sum /= cells;
  return {sums.begin(), sums.end()};
}

/// Brings the largest centred value to between 32 and 64, whatever the dictionary's scale. Windows
/// can then be a thousand times as large before they overflow, and a millionth as large.
float scale_for(const FilterBank& bank, const std::vector<float>& centre) {
  double largest = 0;
  for (int i = 0; i < bank.size(); ++i) {
    const float* value = bank.values(i).data();
    for_each_value(bank.shape(i), [&](Offset3 at) {
      largest = std::max(largest, std::abs(double{*value++} - centre[at.d]));
    });
  }
  int exponent = 0;
  std::frexp(largest, &exponent);
  return std::ldexp(1.0F, std::clamp(6 - exponent, -126, 126));
}

/// Rounds one prototype into its place among `fragments`.
Margin round_member(const FilterGroup& group, int member, const std::vector<float>& centre,
                    float scale, std::vector<uint4>& fragments) {
  const Extent3 shape = group.shape;
  const Extent3 bricks = bricks_of(shape);
  const std::span<const float> filter = group.filter(member);
  const int row = member % kPanel;
  double energy = 0;
  double error = 0;
  for_each_value({bricks.depth, shape.height, shape.width}, [&](Offset3 at) {
    double exact[kSlice] = {};
    float values[kSlice] = {};
    for (int d = at.d * kSlice, i = 0; i < kSlice && d < shape.depth; ++i, ++d) {
      exact[i] = (double{filter[shape.index({d, at.y, at.x})]} - centre[d]) * scale;
      values[i] = static_cast<float>(exact[i]);
    }
    const HalfSlice halves = to_halves(values);
    for (int i = 0; i < kSlice; ++i) {
      energy += double{halves.values[i]} * halves.values[i];
      error += (halves.values[i] - exact[i]) * (halves.values[i] - exact[i]);
    }
    const std::int64_t brick = member / kPanel * bricks.size() +
                               bricks.index({at.d, at.y / kBrickSide, at.x / kBrickSide});
    const int strip = at.y % kBrickSide * (kPanel / 16) + row % 8 / 2;
    const int lane = row / 8 * 4 + at.x % kBrickSide;
    uint4& fragment = fragments[brick * kBrickFragments + strip * kWarp + lane];
    (row % 2 == 0 ? fragment.x : fragment.y) = halves.bits.x;
    (row % 2 == 0 ? fragment.z : fragment.w) = halves.bits.y;
  });
  return Margin::of(brick_count(shape) * kBrickValues, std::sqrt(energy), std::sqrt(error));
}

}  // namespace

PackedStage::PackedStage(const FilterMethod& method, Search search) : bank_(method.bank) {
  const bool sparse = method.comparison == Comparison::sparse_distance;
  for (int g = 0; g < std::ssize(bank_->groups()); ++g) {
    const FilterGroup& group = bank_->groups()[g];
    Filters& filters = groups_.emplace_back(pack_exact(method, g));
    if (method.is_correlation()) filters.columns = upload(as_columns(group));
    if (method.preparation.plain() && (sparse || method.feeds(Consumer::localized_pool))) {
      filters.weight_count =
          static_cast<int>(sparse ? group.shape.plane().size() : group.shape.size());
      filters.weights = upload(as_weights(group, filters.weight_count));
    }
  }
  if (search == Search::tensor && method.comparison == Comparison::distance &&
      method.feeds(Consumer::global_pool) && bank_->shape(0).depth > 1) {
    pack_for_screen();
  }
  device_groups_ = upload(groups_);

  std::vector<Response> responses(lanes_of(bank_->size()));
  for (int i = 0; i < bank_->size(); ++i) responses[i] = method.responses[bank_->group_of(i)];
  responses_ = upload(responses);
  // Such copies may still be under way, and the streams that run batches do not wait for them.
  check(cudaDeviceSynchronize(), "uploading filters");
}

template <class T>
const T* PackedStage::upload(const std::vector<T>& values) {
  const std::size_t size_bytes = values.size() * sizeof(T);
  std::byte* copy = memory_.emplace_back(size_bytes).data();
  check(cudaMemcpy(copy, values.data(), size_bytes, cudaMemcpyHostToDevice), "uploading filters");
  return reinterpret_cast<const T*>(copy);
}

Filters PackedStage::pack_exact(const FilterMethod& method, int index) {
  const FilterGroup& group = bank_->groups()[index];
  std::vector<int> channels(group.size());
  for (int m = 0; m < group.size(); ++m) channels[m] = method.channel(index, m);
  Filters filters{.shape = group.shape,
                  .count = group.size(),
                  .response = method.responses[index],
                  .channels = upload(channels),
                  .fills_slices = method.groups_stand_alone() && group.size() > 1,
                  .normalizes = method.preparation.contrast.has_value(),
                  .contrast = static_cast<float>(method.preparation.contrast.value_or(0))};
  if (group.whitening) {
    const Whitening& whitening = *group.whitening;
    filters.rows = upload(as_rows(fold_whitening(group, whitening), filters));
    filters.centre = upload(as_rows(whitening.mean, filters));
    filters.whitening = upload(as_rows(whitening.matrix, filters));
  } else {
    filters.rows = upload(as_rows(group.values, filters));
  }
  return filters;
}

void PackedStage::pack_for_screen() {
  const std::vector<float> centre = channel_means(*bank_);
  rounding_ = {upload(centre), scale_for(*bank_, centre)};
  for (int g = 0; g < groups(); ++g) {
    const FilterGroup& group = bank_->groups()[g];
    const std::int64_t bricks = bricks_of(group.shape).size();
    if (bricks * kBrickValues > kMostScreenedValues) continue;
    const int panels = divide_up(group.size(), kPanel);
    std::vector<uint4> fragments((panels * bricks + 1) * kBrickFragments);
    std::vector<Margin> margins(panels * kPanel);
    for (int m = 0; m < group.size(); ++m) {
      margins[m] = round_member(group, m, centre, rounding_.scale, fragments);
    }
    groups_[g].fragments = upload(fragments);
    groups_[g].margins = upload(margins);
  }
}

}  // namespace hmax::cuda
