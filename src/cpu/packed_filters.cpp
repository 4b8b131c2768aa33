#include "cpu/packed_filters.h"

#include <algorithm>

#include "cpu/scratch.h"

namespace hmax::cpu {

std::vector<float> to_cell_order(Extent3 shape, std::span<const float> values) {
  std::vector<float> ordered(std::ssize(values) / shape.size() * cell_order_size(shape));
  put_in_cell_order(shape, values, ordered, cell_order_size(shape));
  return ordered;
}

Panels::Panels(std::span<const float> vectors, int length) : length_(length) {
  const int size = static_cast<int>(vectors.size() / length);
  count_ = divide_up(size, kPanel);
  float* out = values_.grow_to(std::int64_t{count_} * length * kPanel + kSlack);
  for (int panel = 0; panel < count_; ++panel) {
    for (int lane = 0; lane < kPanel; ++lane) {
      const float* in = &vectors[std::int64_t{std::min(panel * kPanel + lane, size - 1)} * length];
      for (int i = 0; i < length; ++i) out[i * kPanel + lane] = in[i];
    }
    out += std::int64_t{length} * kPanel;
  }
  std::fill_n(out, kSlack, 0.0F);
}

SparseFilter::SparseFilter(Extent3 shape, std::span<const float> filter, int dilation) {
  const std::vector<int> strongest = strongest_channels(shape, filter);
  weights.reserve(strongest.size());
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      const int d = strongest[y * shape.width + x];
      weights.push_back(
          {y * dilation * shape.depth + d, x * dilation, filter[shape.index({d, y, x})]});
    }
  }
}

}  // namespace hmax::cpu
