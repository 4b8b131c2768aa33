#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "core/image.h"
#include "plan/plan.h"

namespace hmax {

/// One image, and where its results go.
struct BatchItem {
  ImageView image;
  const Plan* plan = nullptr;
  std::span<float> row;  ///< Of Plan::row_size.
  /// Empty, or of Plan::winners_size: for each element of the matching pool's layer, the number of
  /// the input unit that gave it (see Band::first_unit), or kNoWinner. Any of several tied units
  /// may win.
  std::span<std::int32_t> winners;
};

/// What runs have cost, added up.
struct Profile {
  std::map<int, double> stage_seconds;  ///< By Step::stage, summed over threads.
  std::int64_t windows = 0;             ///< Pairs of window and filter that searches covered.
  std::int64_t windows_measured = 0;    ///< Those that were summed in full in float32.
  std::int64_t batches = 0;             ///< That a GPU ran.
  std::int64_t launches = 0;            ///< Of their kernels.
  std::int64_t tensor_flop = 0;  ///< Multiplications and additions on tensor cores, with padding.

  Profile& operator+=(const Profile& other) {
    for (const auto& [stage, seconds] : other.stage_seconds) stage_seconds[stage] += seconds;
    batches += other.batches;
    launches += other.launches;
    tensor_flop += other.tensor_flop;
    windows += other.windows;
    windows_measured += other.windows_measured;
    return *this;
  }
};

/// How a back end likes to be fed.
struct BatchPolicy {
  int batch_images = 1;
  int batches_in_flight = 1;  ///< Calls of `run` that may overlap, from different threads.
  bool waits = false;         ///< Whether `run` leaves its thread mostly idle.
  Fusion fusion = Fusion::global_pools;
};

/// Runs the plans of one model, which it copies and whose filters it packs when it is built.
/// The plans may differ from the model in their Input.
/// An image's result depends on neither its batch nor the number of threads.
class Backend {
 public:
  virtual ~Backend() = default;

  /// The kind of device: "reference", "cpu" or "cuda".
  virtual std::string kind() const = 0;
  /// The instruction set or the card.
  virtual std::string hardware() const = 0;
  /// The S2+C2 kernel that it now uses.
  virtual std::string search() const { return "exhaustive"; }
  virtual BatchPolicy batch_policy() const = 0;

  /// The host memory that running one image takes, besides its pixels and its row.
  virtual double working_bytes(const Plan& plan) const {
    return 4.0 * static_cast<double>(plan.arena_size);
  }
  /// Gives up the memory that it keeps from one run to the next. Not during a run.
  virtual void release_memory() {}

  /// Runs a batch of any size, whose plans have the same exports, and returns when they are done.
  /// `profile` may be null.
  virtual void run(std::span<const BatchItem> batch, Profile* profile) = 0;
};

}  // namespace hmax
