#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "cpu/spectrum.h"

namespace hmax::cpu {

/// The filters of a stage that takes a whole plane. They depend on its size, and are too large for
/// each plan to hold, so those of the latest size are kept.
class PlaneTables {
 public:
  struct Tables {
    Extent2 plane;
    std::vector<PackedGains> gains;
    std::vector<HostBuffer<float>> wavelets;  ///< For each band, in panels.
  };

  /// Calls `fill(tables)` unless it has them. Thread-safe.
  template <class Fill>
  std::shared_ptr<const Tables> for_size(Extent2 plane, Fill fill) {
    const std::scoped_lock lock(mutex_);
    if (!latest_ || latest_->plane != plane) {
      latest_.reset();
      Tables made{plane};
      fill(made);
      latest_ = std::make_shared<const Tables>(std::move(made));
    }
    return latest_;
  }

  void release_memory() {
    const std::scoped_lock lock(mutex_);
    latest_.reset();
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<const Tables> latest_;
};

}  // namespace hmax::cpu
