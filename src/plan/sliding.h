// The geometry of sliding a window, the size of a training image, over larger images.
#pragma once

#include "core/box.h"
#include "plan/plan.h"

namespace hmax {

/// How to compute a model's last layer once for a whole image, so that it holds that of every
/// window. Pixels are those that the stages read, after any resizing.
struct Sliding {
  Model model;  ///< It takes images as they are, and its last pool has a unit at every place.
  Extent2 window;
  Frame frame;     ///< From a window to its training image.
  int stride = 1;  ///< Pixels from one window to the next.
  /// Where a window's layer lies among the units of the whole image's. They have no weights.
  std::vector<Readout::Band> bands;
};

/// Throws UsageError, with the reason, if the model's units do not move along with a window.
Sliding plan_sliding(const Model& model, Extent2 training_image);

/// An image, resampled so that objects of one size have the size of a window. Its edge pixels are
/// repeated in a margin, where windows meet objects that the edge cuts.
struct Level {
  Frame frame;
  Extent2 extent;
  Extent2 windows;  ///< Empty if the image is too small at this scale.
};

/// `scale` is the size of objects, relative to the training image. Throws ImageError if the level
/// would be too large.
Level plan_level(const Sliding& sliding, Extent2 image, double scale);
/// Along an axis of a level's frame, from an image with so many pixels there.
Taps level_taps(const FrameAxis& axis, int pixels);
/// In the image.
Box box_of(const Sliding& sliding, const Level& level, Offset2 window);

}  // namespace hmax
