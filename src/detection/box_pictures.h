#pragma once

#include "recognition/answer_file.h"
#include "sources/image_source.h"

namespace hmax {

/// A folder with a picture of each image and its boxes.
class BoxPictures {
 public:
  /// Throws if they could not be written, or one would replace what it may not. It creates nothing.
  BoxPictures(ImageSource& images, const OutputRequest& folder);

  /// Reads the images again, in colour. `found` has an entry for each.
  void draw(std::span<const ImageBoxes> found, std::span<const Refusal> refused,
            PixelSettings settings, int threads, Observer& observer);

 private:
  Output output_for(const std::string& name) const {
    return {{(folder_ / name).string(), force_}, Content::picture};
  }

  ImageSource& images_;
  std::filesystem::path folder_;
  bool force_;
  std::vector<std::string> names_;  ///< Of the pictures.
};

}  // namespace hmax
