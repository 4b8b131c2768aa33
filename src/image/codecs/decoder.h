// What each file format provides. OpenCV decodes BMP and WebP, once their headers are checked. The
// others do without it: through OpenCV, damaged JPEG passes, PNG loses transparency and prints
// warnings, TIFF is misread in several ways, Netpbm's maximum is heeded only in some kinds, and GIF
// is missing.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "image/orientation.h"
#include "image/raster.h"

namespace hmax {

/// Reads the header when it is made, and the pixels when asked. Borrows the file's bytes.
class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  /// The first frame, not yet turned upright. Call once.
  virtual Raster decode() = 0;

  Extent2 stored_extent() const { return extent_; }
  Orientation orientation() const { return orientation_; }
  /// Known once decode has returned.
  bool more_frames() const { return more_frames_; }

 protected:
  /// Refuses a size outside the limits, so call it before allocating anything.
  void declare_size(std::int64_t width, std::int64_t height);

  Extent2 extent_;
  Orientation orientation_;
  bool more_frames_ = false;
};

std::unique_ptr<Decoder> open_bmp(std::string_view file);
std::unique_ptr<Decoder> open_gif(std::string_view file);
std::unique_ptr<Decoder> open_jpeg(std::string_view file);
std::unique_ptr<Decoder> open_netpbm(std::string_view file);
std::unique_ptr<Decoder> open_png(std::string_view file);
std::unique_ptr<Decoder> open_tiff(std::string_view file);
std::unique_ptr<Decoder> open_webp(std::string_view file);

}  // namespace hmax
