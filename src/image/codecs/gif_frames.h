#pragma once

#include <memory>

#include "image/codecs/file_bytes.h"
#include "image/raster.h"

namespace hmax {

/// The frames of a GIF, in order, each drawn over those before it as a browser does. Every failure
/// is an ImageError, after which it is of no further use.
class GifFrames {
 public:
  /// Stops before the first frame's pixels.
  explicit GifFrames(FileBytes file);
  GifFrames(const GifFrames&) = delete;
  GifFrames& operator=(const GifFrames&) = delete;
  ~GifFrames();

  Extent2 extent() const { return extent_; }

  /// One of these two takes the pixels of the frame at which it has stopped. `canvas` holds the
  /// frame before, or is clear.
  void draw(Raster& canvas);
  void skip();
  /// Goes on to the next frame. False if there is none.
  bool advance();

  /// Once there is no further frame: whether the file says so, or just stops.
  bool has_trailer() const { return has_trailer_; }

 private:
  struct Reader;

  [[noreturn]] void fail(int error) const;
  /// Undoes the latest frame, as far as that asked for.
  void dispose(Raster& canvas);

  std::unique_ptr<Reader> reader_;
  Extent2 extent_;
  bool has_trailer_ = false;
  Window2 to_restore_;
  std::vector<std::uint8_t> behind_;  ///< What that window is to hold again.
};

}  // namespace hmax
