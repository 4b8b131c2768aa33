// Draws random windows from the layer that a filter stage reads.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/engine.h"

namespace hmax {

/// The windows of one shape.
struct Samples {
  Extent3 shape;
  std::vector<float> values;  ///< [window, depth, y, x]
  std::vector<Origin> origins;
  std::vector<std::int64_t> images;

  std::int64_t count() const { return std::ssize(images); }
  std::span<float> window(std::int64_t i) {
    return std::span(values).subspan(i * shape.size(), shape.size());
  }
};

/// Chooses windows in the one layer that `engine` exports. What it chooses depends on the seed and
/// the images alone, and only images that were chosen are decoded.
class WindowSampler {
 public:
  /// Reads the size of every image. Throws UsageError if no image holds a window of some size.
  WindowSampler(Engine& engine, ImageSource& images, const Filter& filter, std::uint64_t seed,
                Observer& observer);

  /// How many of `learn.count` prototypes each of `learn.sizes` gets.
  std::vector<std::int64_t> shares() const;
  /// Cuts `counts[s]` windows of size s. Windows of an image that proves unreadable are drawn
  /// again.
  std::vector<Samples> cut(const std::vector<std::int64_t>& counts);
  /// In the order in which they were found.
  const std::vector<Refusal>& refused() const { return refused_; }

 private:
  struct Draw {
    int size;
    std::int64_t window;
  };

  int reach_of(int side) const { return filter_.reach_of({1, side, side}).height; }
  void require_every_size() const;
  void cut_from(std::int64_t image, const Outcome& outcome, const std::vector<Draw>& draws,
                std::uint64_t round, std::vector<Samples>& samples) const;

  Engine& engine_;
  ImageSource& images_;
  const Filter& filter_;
  const Learning& learn_;
  std::uint64_t seed_;
  Observer& observer_;
  std::vector<Extent2> extents_;  ///< Of each image, by its header.
  std::vector<Refusal> refused_;
  std::vector<std::vector<std::int64_t>> holders_;  ///< For each size, the images that hold it.
  std::vector<double> weights_;  ///< For each size, its share of each image's windows, summed.
};

}  // namespace hmax
