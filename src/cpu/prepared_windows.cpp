#include "cpu/prepared_windows.h"

#include <algorithm>

namespace hmax::cpu {

PreparedWindows::PreparedWindows(const Kernels& kernels, const Preparation& preparation,
                                 const PackedGroup& packed, int capacity, Scratch& scratch)
    : kernels_(kernels),
      preparation_(preparation),
      packed_(packed),
      length_(static_cast<int>(packed.group->shape.size())),
      pitch_(round_up(length_, kPanel)),
      corners_(scratch.take<const float*>(capacity)),
      copies_(scratch.take<float>(std::int64_t{capacity} * pitch_)),
      whitened_(scratch.take<float>(preparation.whiten ? std::int64_t{capacity} * pitch_ : 0)),
      tile_(scratch.take<float>(capacity * kPanel)),
      scales_(scratch.take<float>(capacity)) {}

void PreparedWindows::add(const float* corner, std::int64_t band_pitch) {
  const Extent3 shape = packed_.group->shape;
  const int lanes = lanes_of(shape.depth);
  const std::int64_t dilation = packed_.dilation;
  float* copy = copies_ + std::int64_t{count_} * pitch_;
  float* out = copy;
  for (int r = 0; r < shape.height; ++r, corner += dilation * band_pitch) {
    if (dilation == 1 && lanes == shape.depth) {
      out = std::copy_n(corner, shape.width * lanes, out);
      continue;
    }
    // Whole slices are copied, and the next cell overwrites their padding.
    for (int x = 0; x < shape.width; ++x, out += shape.depth) {
      for (int d = 0; d < shape.depth; d += kSlice)
        std::memcpy(out + d, corner + x * dilation * lanes + d, kSlice * sizeof(float));
    }
  }
  std::fill(copy + length_, copy + pitch_, 0.0F);
  corners_[count_++] = copy;
}

void PreparedWindows::finish() {
  if (const std::optional<double>& contrast = preparation_.contrast)
    kernels_.normalize(copies_, count_, pitch_, length_, static_cast<float>(*contrast));
  if (preparation_.whiten) whiten();
  for (int w = 0; w < count_; ++w)
    scales_[w] = packed_.response.from_dot(1.0F, kernels_.energy(corners_[w], pitch_));
}

void PreparedWindows::whiten() {
  for (std::int64_t w = 0; w < count_; ++w) {
    float* copy = copies_ + w * pitch_;
    std::transform(copy, copy + length_, packed_.whitening_mean.begin(), copy, std::minus());
  }
  for (int panel = 0; panel < packed_.whitening.count(); ++panel) {
    // The rows of this panel are 0 before its first element.
    const int first = panel * kPanel;
    Windows rest = windows();
    rest.length -= first;
    kernels_.dot_products(rest, packed_.whitening[panel] + first * kPanel, tile_);
    for (std::int64_t w = 0; w < count_; ++w) corners_[w] += kPanel;
    for (std::int64_t w = 0; w < count_; ++w)
      std::memcpy(whitened_ + w * pitch_ + panel * kPanel, tile_ + w * kPanel,
                  kPanel * sizeof(float));
  }
  for (std::int64_t w = 0; w < count_; ++w) {
    float* whitened = whitened_ + w * pitch_;
    std::fill(whitened + length_, whitened + pitch_, 0.0F);
    corners_[w] = whitened;
  }
}

void PreparedWindows::respond(int panel, float* values) const {
  kernels_.dot_products(windows(), packed_.panels[panel], values);
  kernels_.finish_dots(values, std::span(scales_, count_), packed_.response.kind, 1);
}

void PreparedWindows::score(int panel, float* scores) const {
  const ResponseKind kind = packed_.response.kind;
  kernels_.dot_products(windows(), packed_.panels[panel], scores);
  kernels_.finish_dots(scores, std::span(scales_, count_),
                       kind == ResponseKind::rectified_dot ? ResponseKind::dot : kind, -1);
}

}  // namespace hmax::cpu
