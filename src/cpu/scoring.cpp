#include "cpu/scoring.h"

#include <algorithm>

namespace hmax::cpu {

PanelScorer::PanelScorer(const Kernels& kernels, const Preparation& preparation,
                         const PackedGroup& packed, Scratch& scratch)
    : kernels_(kernels),
      packed_(packed),
      places_(scratch.take<Offset2>(kBatch)),
      corners_(scratch.take<const float*>(kBatch)),
      scores_(scratch.take<float>(kBatch * kPanel)) {
  if (!uses_distance(packed.response.kind) || packed.dilation > 1)
    prepared_.emplace(kernels, preparation, packed, kBatch, scratch);
}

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
  if (prepared_) {
    prepared_->clear();
    for (const float* corner : windows_.corners) prepared_->add(corner, band.pitch);
    prepared_->finish();
    windows_ = prepared_->windows();
  }
  return {places_, count};
}

const float* PanelScorer::score(int panel) {
  if (prepared_ && !uses_distance(packed_.response.kind)) {
    prepared_->score(panel, scores_);
  } else {
    kernels_.squared_distances(windows_, packed_.panels[panel], scores_);
  }
  return scores_;
}

const float* PanelScorer::values(int panel) {
  if (prepared_ && !uses_distance(packed_.response.kind)) {
    prepared_->respond(panel, scores_);
    return scores_;
  }
  score(panel);
  for (float& value : std::span(scores_, windows_.corners.size() * kPanel))
    value = packed_.response.from_squared_distance(value);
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
