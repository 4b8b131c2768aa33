#pragma once

#include <memory>

#include "plan/sliding.h"
#include "sources/image_source.h"

namespace hmax {

/// The levels of each of some images, which follow each other. An image is decoded once for all.
class LevelSource final : public ImageSource {
 public:
  LevelSource(ImageSource& images, const Sliding& sliding, std::span<const double> scales)
      : images_(images), sliding_(sliding), scales_(scales), extents_(images.count()) {}

  std::int64_t image_of(std::int64_t index) const { return index / std::ssize(scales_); }
  /// Once the item has been decoded.
  Level level(std::int64_t index) const { return level_of(extents_[image_of(index)], index); }

  std::int64_t count() const override { return images_.count() * std::ssize(scales_); }
  std::string name(std::int64_t index) const override { return images_.name(image_of(index)); }
  std::string label(std::int64_t index) const override { return images_.label(image_of(index)); }
  Extent2 extent(std::int64_t index) const override;
  Hash fingerprint(std::int64_t index) const override;
  void arrange(std::span<std::int64_t> indices) const override;
  Decode read(std::int64_t index) override;

 private:
  struct Original;

  Level level_of(Extent2 image, std::int64_t index) const;
  DecodedImage decode(Original& original, std::int64_t index, PixelSettings settings,
                      const Claim& claim);

  ImageSource& images_;
  const Sliding& sliding_;
  std::span<const double> scales_;
  std::vector<Extent2> extents_;
  std::shared_ptr<Original> read_last_;
};

}  // namespace hmax
