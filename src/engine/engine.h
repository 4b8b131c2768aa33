#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/device.h"

namespace hmax {

/// What became of one image.
struct Outcome {
  std::optional<std::string> refusal;  ///< The cause; if set, the rest is empty.
  std::shared_ptr<const Plan> plan;
  std::vector<float> row;  ///< All exports, one after the other; every value is finite.
  std::vector<std::optional<Match>> matches;  ///< For the last stage, if asked for.

  std::span<const float> layer(int index) const {
    return std::span(row).subspan(plan->row_offset(index), plan->exported(index).export_size());
  }
};

struct Exports {
  std::vector<int> stages;  ///< Distinct indices in the model.
  bool matches = false;     ///< The latest of the stages must then be a global pool.
};

/// Runs images through a model on a device. Decoding, computing and delivery overlap, within the
/// requested number of threads, and only a few batches are in memory at a time.
class Engine {
 public:
  /// Called from several threads at once. An ImageError refuses that image alone.
  using Source = std::function<Image(std::int64_t index)>;
  /// Called for one image at a time, in order. Returning false ends the run early.
  using Sink = std::function<bool(std::int64_t index, Outcome&& outcome)>;

  /// The model must have its banks.
  Engine(Model model, Exports exports, const DeviceRequest& request, const Notify& warn);
  ~Engine();

  const Model& model() const;
  const Backend& backend() const;
  int threads() const;
  /// Such as "cpu (AVX2, 8 threads)".
  std::string device_description() const;

  /// Throws ImageError if images of this size do not fit the model. Thread-safe.
  std::shared_ptr<const Plan> plan(Extent2 image) const;

  /// Runs images 0 to count - 1.
  void run(std::int64_t count, const Source& source, const Sink& sink, Profile* profile = nullptr);
  /// Runs one image. Throws ImageError in place of a refusal.
  Outcome run(const ImageView& image);

  /// Calls `work`, whose TBB algorithms then share this engine's threads.
  void with_threads(const std::function<void()>& work) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hmax
