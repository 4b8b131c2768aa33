// Rounds filters to halves, and measures what the margins need to know of them.
#pragma once

#include <span>
#include <vector>

#include "cuda/search/halves.h"
#include "cuda/uploads.h"
#include "model/filter_bank.h"

namespace hmax::cuda {

/// Prototypes for distances. All groups share one rounding, so that a band is rounded once.
class DistancePacker {
 public:
  explicit DistancePacker(const FilterBank& bank);

  Rounding rounding(Uploads& uploads) const { return {uploads.add(centre_), scale_}; }
  Halves pack(const FilterGroup& group, bool with_codes, Uploads& uploads) const;

 private:
  std::vector<double> scaled(Extent3 shape, std::span<const float> filter) const;

  std::vector<float> centre_;  ///< For each lane.
  float scale_;
};

/// Filters for dot responses, from Filters::rows.
Halves pack_dots(std::span<const float> rows, int pitch, Uploads& uploads);

}  // namespace hmax::cuda
