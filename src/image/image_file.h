// The bytes of an image file to its pixels. A failure is an ImageError that gives the cause; the
// caller adds the path.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "core/image.h"
#include "core/refusal.h"
#include "image/format.h"
#include "system/file.h"

namespace hmax {

struct LoadedImage {
  Image image;
  std::vector<Doubt> doubts;
};

/// Hears the upright size and the memory that decoding takes, before it does. It may throw.
using BeforeDecoding = std::function<void(Extent2 extent, double size_bytes)>;

class Decoder;

/// Reads the header when it is made, and borrows the file. Use it on one thread.
class ImageFile {
 public:
  /// Of its first page or frame.
  explicit ImageFile(std::string_view file);
  /// Of the page whose directory is at this offset.
  ImageFile(const File& tiff, std::uint64_t page);
  ~ImageFile();

  /// The size that `decode` will give.
  Extent2 extent() const;
  /// The upright picture. Call once.
  LoadedImage decode(PixelSettings settings, const BeforeDecoding& before = {});

 private:
  ImageFormat format_;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace hmax
