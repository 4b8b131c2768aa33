#pragma once

#include <optional>
#include <string>
#include <vector>

#include "draw/canvas.h"
#include "model/model.h"

namespace hmax {

/// What a channel responds to.
struct ChannelTag {
  std::optional<double> angle;  ///< As in Gabor::orientations.
  std::string name;             ///< Of its colour or phase; may be empty.
  Colour ink = kInk;

  /// Such as "45 deg, red-green".
  std::string caption() const;
};

/// For each of the `depth` channels that a stage puts out, or the image for kInputStage. Empty
/// unless they all come from colours or Gabor filters.
std::vector<ChannelTag> channel_tags(const Model& model, int stage, int depth);

bool have_angles(const std::vector<ChannelTag>& tags);
/// Whether they are the image's red, green and blue.
bool are_colours(const std::vector<ChannelTag>& tags);

/// For the filters of one size.
std::vector<ChannelTag> gabor_tags(const Gabor& gabor);

}  // namespace hmax
