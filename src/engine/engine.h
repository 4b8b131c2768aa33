#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/device.h"
#include "sources/image_source.h"

namespace hmax {

/// What the model made of one image.
struct Outcome {
  Hash fingerprint;  ///< As the source gave it.
  std::shared_ptr<const Plan> plan;
  std::vector<float> row;  ///< All exports, one after the other; every value is finite.
  std::vector<std::optional<Match>> matches;  ///< For the last stage, if asked for.
  bool more_at_hand = false;  ///< Another follows at once, so a sink may put off a costly write.

  std::span<const float> layer(int index) const {
    return std::span(row).subspan(plan->row_offset(index), plan->exported(index).export_size());
  }
};

/// Takes one image's result at a time, in the order of ImageSource::arrange. It may refuse the
/// image with an ImageError.
using RowSink = std::function<void(std::int64_t index, Outcome&& outcome)>;

/// The refusal of an image that the memory budget has no room for.
class TooLarge : public ImageError {
 public:
  using ImageError::ImageError;
};

struct Exports {
  std::vector<int> stages;  ///< Distinct indices in the model.
  bool matches = false;     ///< The latest of the stages must then find matches.
};

/// Runs images through a model on a device. Decoding, computing and delivery overlap, within the
/// requested number of threads and the memory budget.
class Engine {
 public:
  /// The stages that `exports` need must have their banks.
  Engine(const Model& model, const Exports& exports, const DeviceRequest& request,
         Observer& observer);
  ~Engine();

  /// Only the stages that the exports need. The last is the latest export.
  const Model& model() const;
  /// As indices in `model`.
  const Exports& exports() const;
  PixelSettings pixel_settings() const;
  const Backend& backend() const;
  int threads() const;
  /// Such as "cpu (AVX2, 8 threads)".
  std::string device_description() const;

  /// Throws ImageError if images of this size do not fit the model or the memory. Thread-safe.
  std::shared_ptr<const Plan> plan(Extent2 image) const;

  /// For an engine that is kept while memory is taken and freed.
  void measure_budget();
  /// Takes what the caller is about to hold out of the budget.
  void set_aside(double size_bytes);

  /// Runs the items of `source` at `indices`, which rise, and returns those that it refused. The
  /// observer hears of each item, and can cancel the run between two; the caller tells it to begin.
  std::vector<Refusal> run(ImageSource& source, std::span<const std::int64_t> indices,
                           const RowSink& sink, Observer& observer, Profile* profile = nullptr);
  /// Runs one image. Throws ImageError in place of a refusal.
  Outcome run(const ImageView& image);

  /// Calls `work`, whose TBB algorithms then share this engine's threads. It holds none between
  /// calls.
  void with_threads(const std::function<void()>& work) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// 0 to `source.count()` - 1.
std::vector<std::int64_t> all_indices(const ImageSource& source);

}  // namespace hmax
