#include "cpu/packed_filters.h"

#include <algorithm>

#include "cpu/scratch.h"

namespace hmax::cpu {

std::vector<float> without_padding(Extent3 shape, std::span<const float> values) {
  std::vector<float> ordered(values.size());
  const std::int64_t cells = shape.plane().size();
  const float* in = values.data();
  for (float* out = ordered.data(); out != ordered.data() + ordered.size();
       out += cells * shape.depth) {
    for (int d = 0; d < shape.depth; ++d) {
      for (std::int64_t cell = 0; cell < cells; ++cell) out[cell * shape.depth + d] = *in++;
    }
  }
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
