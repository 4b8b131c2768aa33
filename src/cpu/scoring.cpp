#include "cpu/scoring.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hmax::cpu {

PanelScorer::PanelScorer(const Kernels& kernels, const Preparation& preparation,
                         const PackedGroup& packed, Scratch& scratch)
    : kernels_(kernels),
      preparation_(preparation),
      packed_(packed),
      length_(cell_order_size(packed.group->shape)),
      pitch_(round_up(length_, kPanel) + kPanel),
      places_(scratch.take<Offset2>(kBatch)),
      corners_(scratch.take<const float*>(kBatch)),
      copies_(scratch.take<float>(kBatch * pitch_)),
      whitened_(scratch.take<float>(kBatch * pitch_)),
      scales_(scratch.take<float>(kBatch)),
      scores_(scratch.take<float>(kBatch * kPanel)) {}

std::span<const Offset2> PanelScorer::load(HostView<const float> band, Window2 corners,
                                           std::int64_t first) {
  const int width = corners.columns.size();
  const std::size_t count = std::min<std::int64_t>(kBatch, corners.extent().size() - first);
  for (std::size_t w = 0; w < count; ++w) {
    const std::int64_t i = first + static_cast<int>(w);
    places_[w] =
        corners.origin() + Offset2{static_cast<int>(i / width), static_cast<int>(i % width)};
    corners_[w] = band.cell(places_[w].y, places_[w].x);
  }
  windows_ = packed_.windows_in(band.pitch, {corners_, count});
  if (uses_distance(packed_.response.kind)) return {places_, count};

  for (std::size_t w = 0; w < count; ++w) {
    float* copy = copies_ + w * pitch_;
    for (int r = 0; r < windows_.rows; ++r) {
      std::copy_n(corners_[w] + r * band.pitch, windows_.length, copy + r * windows_.length);
    }
    normalize(copy);
    corners_[w] = copy;
  }
  windows_ = {windows_.corners, 1, length_, 0};
  if (preparation_.whiten) whiten();
  for (std::size_t w = 0; w < count; ++w) {
    const float* window = corners_[w];
    scales_[w] = -packed_.response.from_dot(
        1.0F, std::transform_reduce(window, window + length_, window, 0.0F));
  }
  return {places_, count};
}

void PanelScorer::normalize(float* window) const {
  if (!preparation_.contrast) return;
  const Extent3 shape = packed_.group->shape;
  const int lanes = lanes_of(shape.depth);
  const float mean = std::reduce(window, window + length_) / static_cast<float>(shape.size());
  for (int i = 0; i < length_; ++i) window[i] -= mean;
  for (int d = shape.depth; d < lanes; ++d) {
    for (int i = d; i < length_; i += lanes) window[i] = 0;
  }
  const float energy = std::transform_reduce(window, window + length_, window, 0.0F);
  const float scale = 1 / (std::sqrt(energy) + static_cast<float>(*preparation_.contrast));
  for (int i = 0; i < length_; ++i) window[i] *= scale;
}

void PanelScorer::whiten() {
  const std::size_t count = windows_.corners.size();
  for (std::size_t w = 0; w < count; ++w) {
    float* copy = copies_ + w * pitch_;
    std::transform(copy, copy + length_, packed_.whitening_mean.begin(), copy, std::minus());
  }
  for (int panel = 0; panel < packed_.whitening.count(); ++panel) {
    kernels_.dot_products(windows_, packed_.whitening[panel], scores_);
    for (std::size_t w = 0; w < count; ++w) {
      std::memcpy(whitened_ + w * pitch_ + panel * kPanel, scores_ + w * kPanel,
                  kPanel * sizeof(float));
    }
  }
  for (std::size_t w = 0; w < count; ++w) corners_[w] = whitened_ + w * pitch_;
}

const float* PanelScorer::score(int panel) {
  if (uses_distance(packed_.response.kind)) {
    kernels_.squared_distances(windows_, packed_.panels[panel], scores_);
    return scores_;
  }
  kernels_.dot_products(windows_, packed_.panels[panel], scores_);
  const bool is_signed = packed_.response.kind == ResponseKind::signed_normalized_dot;
  for (std::size_t w = 0; w < windows_.corners.size(); ++w) {
    const float scale = scales_[w];
    for (float& dot : std::span<float, kPanel>(scores_ + w * kPanel, kPanel)) {
      dot = (is_signed ? dot : std::abs(dot)) * scale;
    }
  }
  return scores_;
}

SparseScorer::SparseScorer(const Kernels& kernels, HostView<const float> band, Window2 cells,
                           Scratch& scratch)
    : kernels_(&kernels),
      origin_(cells.origin()),
      pitch_(cells.columns.size() + kBlockSide),
      row_pitch_(std::int64_t{pitch_} * band.extent.depth),
      values_(scratch.take<float>((cells.rows.size() + kBlockSide) * row_pitch_, 0.0F)) {
  const HostView<const float> part = band.crop(cells);
  for (int y = 0; y < part.extent.height; ++y) {
    for (int d = 0; d < part.extent.depth; ++d) {
      float* line = values_ + y * row_pitch_ + d * pitch_;
      for (int x = 0; x < part.extent.width; ++x) line[x] = part[{d, y, x}];
    }
  }
}

}  // namespace hmax::cpu
