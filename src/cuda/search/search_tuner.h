#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <span>

#include "cuda/packed_stage.h"
#include "plan/backend.h"

namespace hmax::cuda {

/// Chooses between the cascade and the dense screen. Which is faster depends on the card, the
/// dictionary and the images, so the first batches run with both, and with the card to themselves.
/// Both give the same bits, which is checked too.
class SearchTuner {
 public:
  /// Runs the batch with a search. The profile may be null.
  using Run = std::function<void(Search, Profile*)>;

  /// If it is not open, every batch gets `first`.
  SearchTuner(Search first, bool open) : leader_(first), open_(open) {}

  Search leader() const { return leader_; }
  /// Thread-safe. Throws Error if the searches disagree.
  void run(std::span<const BatchItem> batch, const Run& run, Profile* profile);

 private:
  void run_both(std::span<const BatchItem> batch, const Run& run, Profile* profile);

  std::atomic<Search> leader_;
  std::atomic<bool> open_;
  std::mutex mutex_;  ///< For what follows.
  int batches_ = 0;
  std::int64_t timed_images_ = 0;
  double cascade_lead_seconds_ = 0;
};

}  // namespace hmax::cuda
