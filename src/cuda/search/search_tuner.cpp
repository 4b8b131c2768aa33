#include "cuda/search/search_tuner.h"

#include <vector>

#include "core/option_names.h"

namespace hmax::cuda {
namespace {

/// The race ends after so many timed batches, or so many images.
constexpr int kTimedBatches = 4;
constexpr int kTimedImages = 64;

std::vector<std::byte> results_of(std::span<const BatchItem> batch) {
  std::vector<std::byte> bytes;
  for (const BatchItem& item : batch) {
    for (const auto part : {std::as_bytes(item.row), std::as_bytes(item.winners)})
      bytes.insert(bytes.end(), part.begin(), part.end());
  }
  return bytes;
}

/// Without the input stage, whose upload is slower the first time.
double seconds_of(const Profile& profile) {
  double total = 0;
  for (const auto& [stage, seconds] : profile.stage_seconds)
    total += stage == kInputStage ? 0 : seconds;
  return total;
}

}  // namespace

void SearchTuner::run(std::span<const BatchItem> batch, const Run& run, Profile* profile) {
  if (open_) {
    const std::scoped_lock lock(mutex_);
    if (open_) return run_both(batch, run, profile);
  }
  run(leader_, profile);
}

void SearchTuner::run_both(std::span<const BatchItem> batch, const Run& run, Profile* profile) {
  Profile cascade;
  Profile tensor;
  run(Search::cascade, &cascade);
  const std::vector<std::byte> first = results_of(batch);
  run(Search::tensor, &tensor);
  if (results_of(batch) != first) {
    throw Error("the GPU's two searches disagree, so its answers cannot be trusted; use " +
                option_name("device", "cpu"));
  }

  // The first batch loads the kernels, and is not timed.
  if (batches_++ > 0) {
    timed_images_ += std::ssize(batch);
    cascade_lead_seconds_ += seconds_of(tensor) - seconds_of(cascade);
    leader_ = cascade_lead_seconds_ >= 0 ? Search::cascade : Search::tensor;
    open_ = batches_ <= kTimedBatches && timed_images_ < kTimedImages;
  }
  if (profile != nullptr) *profile += leader_ == Search::cascade ? cascade : tensor;
}

}  // namespace hmax::cuda
