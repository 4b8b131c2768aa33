#pragma once

#include "cpu/steps.h"

namespace hmax::cpu {

/// The responses of some rows of a correlation's pass, a row at a time, as a plane for each filter.
class Correlator {
 public:
  /// The latest `rows_kept` rows stay valid.
  Correlator(const Context& context, const FilterStep& step, const FilterPass& pass, Interval rows,
             const FoldedFilters& folded, int rows_kept, Scratch& scratch);

  /// Makes row y of the pass, and returns it.
  RowPlanes make(int y) const;
  /// Row y in the first plane, from the pass's first column on.
  float* row(int y) const { return first_ + (y - first_row_) % rows_kept_ * row_pitch_; }
  std::int64_t plane_pitch() const { return plane_pitch_; }

 private:
  const Kernels& kernels_;
  const FoldedFilters& folded_;
  Scratch& scratch_;
  int first_row_;
  int width_;
  InputPlanes input_;
  bool has_all_;
  int rows_kept_;
  float* first_;
  std::int64_t row_pitch_;
  std::int64_t plane_pitch_;
};

}  // namespace hmax::cpu
