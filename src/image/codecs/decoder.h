// What each file format provides. OpenCV decodes BMP, WebP and the rarer ones. The common ones do
// without it: through OpenCV, damaged JPEG passes, PNG loses transparency and prints
// warnings, TIFF is misread in several ways, Netpbm's maximum is heeded only in some kinds, and GIF
// is missing.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "image/codecs/file_bytes.h"
#include "image/format.h"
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
  /// At most, for the raster, the decoder's own buffers, and the grey image.
  virtual int working_bytes_per_pixel() const { return 16 + kFloatImageBytes; }
  /// Known once decode has returned.
  std::vector<Doubt> doubts() const;

 protected:
  static constexpr int kByteImageBytes = 1;
  static constexpr int kFloatImageBytes = 4;

  /// Refuses a size outside the limits, so call it before allocating anything.
  void declare_size(std::int64_t width, std::int64_t height);

  Extent2 extent_;
  Orientation orientation_;
  bool more_frames_ = false;
  std::optional<Doubt> doubt_;  ///< Any other.
};

std::unique_ptr<Decoder> open_bmp(std::string_view file);
std::unique_ptr<Decoder> open_gif(std::string_view file);
std::unique_ptr<Decoder> open_jpeg(std::string_view file);
std::unique_ptr<Decoder> open_netpbm(std::string_view file);
std::unique_ptr<Decoder> open_png(std::string_view file);
std::unique_ptr<Decoder> open_tiff(std::string_view file);
std::unique_ptr<Decoder> open_webp(std::string_view file);
/// Any other format that the build of OpenCV reads.
std::unique_ptr<Decoder> open_with_opencv(std::string_view file, ImageFormat format);

struct TiffPages {
  std::vector<std::uint64_t> offsets;  ///< Of their directories. Thumbnails are left out.
  std::string shortfall;               ///< Why pages may be missing; empty if none is.
};

TiffPages list_tiff_pages(FileBytes file, std::size_t most = SIZE_MAX);
std::unique_ptr<Decoder> open_tiff_page(FileBytes file, std::uint64_t offset);

}  // namespace hmax
