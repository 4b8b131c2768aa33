// The general ways to compare windows with filters. Both give scores, of which the least is the
// best: a squared distance, or minus a dot response, which keeps its sign if it is to be rectified.
#pragma once

#include <cstdint>
#include <span>

#include "cpu/prepared_windows.h"

namespace hmax::cpu {

inline float value_of(const Response& response, float score) {
  return uses_distance(response.kind) ? response.from_squared_distance(score)
                                      : response.rectify(0 - score);
}

/// Scores batches of windows against panels of dense filters.
class PanelScorer {
 public:
  static constexpr int kBatch = 48;

  PanelScorer(const Kernels& kernels, const Preparation& preparation, const PackedGroup& packed,
              Scratch& scratch);

  /// Takes up to kBatch windows of `band`, from the `first` on, row by row, of those whose corners
  /// lie in `corners`. Returns their corners.
  std::span<const Offset2> load(HostView<const float> band, Window2 corners, std::int64_t first);
  /// [window][filter] for the windows that were loaded last.
  const float* score(int panel);
  /// Likewise their units' values.
  const float* values(int panel);

 private:
  const Kernels& kernels_;
  const PackedGroup& packed_;
  Offset2* places_;
  const float** corners_;
  float* scores_;
  std::optional<PreparedWindows> prepared_;  ///< For dot responses, and for a dilation.
  Windows windows_;
};

/// A copy of part of a band in which sparse filters can read four neighbouring windows at once.
class SparseScorer {
 public:
  SparseScorer(const Kernels& kernels, HostView<const float> band, Window2 cells, Scratch& scratch);

  /// Calls `take(corner, score)` for the windows whose corners lie in `corners`.
  template <class Take>
  void score(const SparseFilter& filter, Window2 corners, Take take) const {
    std::array<float, kBlock> scores;
    for (int y = corners.rows.begin; y < corners.rows.end; y += kBlockSide) {
      const int height = std::min(kBlockSide, corners.rows.end - y);
      for (int x = corners.columns.begin; x < corners.columns.end; x += kBlockSide) {
        kernels_->sparse_distances(values_ + (y - origin_.y) * row_pitch_ + (x - origin_.x), pitch_,
                                   row_pitch_, height, filter, scores.data());
        for (int i = 0; i < height; ++i) {
          for (int j = 0; j < std::min(kBlockSide, corners.columns.end - x); ++j) {
            take(Offset2{y + i, x + j}, scores[i * kBlockSide + j]);
          }
        }
      }
    }
  }

  /// Lowers each filter's `least` score to its least in these windows, and then calls
  /// `take(filter, corner)`. It goes row by row, so the last call has the first of the best
  /// windows.
  template <class Take>
  void search(std::span<const SparseFilter> filters, Window2 corners, float* least,
              Take take) const {
    const int left = corners.columns.begin;
    for (int y = corners.rows.begin; y < corners.rows.end; ++y) {
      const float* row = values_ + (y - origin_.y) * row_pitch_ + (left - origin_.x);
      for (int m = 0; m < std::ssize(filters); ++m) {
        const int x =
            kernels_->nearest_sparse(row, pitch_, filters[m], corners.columns.size(), least[m]);
        if (x >= 0) take(m, Offset2{y, left + x});
      }
    }
  }

 private:
  const Kernels* kernels_;
  Offset2 origin_;
  int pitch_;
  std::int64_t row_pitch_;
  float* values_;
};

/// The cells that the windows with these corners cover.
inline Window2 cells_under(Window2 corners, Extent3 shape) {
  return {{corners.rows.begin, corners.rows.end + shape.height - 1},
          {corners.columns.begin, corners.columns.end + shape.width - 1}};
}

}  // namespace hmax::cpu
