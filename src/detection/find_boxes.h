// Slides a classifier over images at several scales.
#pragma once

#include "engine/engine.h"
#include "plan/sliding.h"

namespace hmax {

struct DetectionSettings {
  /// Of objects, relative to the training images.
  double least_scale = 1;
  double greatest_scale = 1;
  std::optional<double> threshold;  ///< The least score of a box. By default the classifier's.
  double overlap = 0.3;             ///< See `suppress_overlaps`.

  /// From the least to the greatest, in equal ratios, and at least six to an octave.
  std::vector<double> scales() const;
};

struct FoundBoxes {
  std::vector<std::vector<Box>> boxes;  ///< For each image, the best first.
  std::vector<Refusal> refused;         ///< They have none.
};

/// `engine` exports the last stage of the `scoring_model`. The observer hears of images, not of
/// their levels; the caller tells it to begin.
FoundBoxes find_boxes(Engine& engine, const Sliding& sliding, ImageSource& images,
                      const DetectionSettings& settings, Observer& observer);

}  // namespace hmax
