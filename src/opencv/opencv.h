// All that hmax asks of OpenCV. Its codecs bring over a hundred libraries, which
// take far longer to load than the rest of the program. So only a module links them, and it is
// loaded the first time that a file or a picture needs it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.h"
#include "core/tenancy.h"
#include "system/module.h"

namespace hmax {

/// Interleaved samples, row after row with no padding: grey, grey and alpha, RGB or RGBA.
struct Bitmap {
  Bitmap(Extent2 size, int channel_count, int bytes_a_sample = 1)
      : extent(size),
        channels(channel_count),
        sample_bytes(bytes_a_sample),
        bytes(extent.size() * channels * sample_bytes) {}

  std::uint8_t* pixel(Offset2 at) { return bytes.data() + offset_bytes(at); }
  const std::uint8_t* pixel(Offset2 at) const { return bytes.data() + offset_bytes(at); }

  Extent2 extent;
  int channels;
  int sample_bytes;  ///< 1, 2 in the machine's byte order, or 4 for floats.
  HostBuffer<std::uint8_t> bytes;

 private:
  std::int64_t offset_bytes(Offset2 at) const {
    return (std::int64_t{at.y} * extent.width + at.x) * channels * sample_bytes;
  }
};

enum class Channels : std::uint8_t { as_stored, rgb };

enum class Palette : std::uint8_t { grey, inferno, viridis };

/// The palette runs from `low` to `high`, which may be the smaller.
struct Shading {
  Palette palette = Palette::grey;
  float low = 0;
  float high = 1;
};

/// Thread-safe.
class OpenCv {
 public:
  /// The pixels as stored, not turned upright; none if they are damaged. Check first that the file
  /// is whole, since OpenCV reports most faults by printing them. Throws ImageError for the others.
  virtual Bitmap decode(std::string_view file, Channels channels) const = 0;
  /// The same for a file in any format. `check` hears the size that the header declares before any
  /// pixel is decoded, and may throw. Throws ImageError if this build has no reader for it.
  virtual Bitmap read(const std::string& path, const std::function<void(Extent2)>& check) const = 0;
  virtual std::vector<std::uint8_t> encode_png(const Bitmap& rgb) const = 0;

  /// `line` is printable ASCII, and `size` its height in pixels.
  virtual int text_width(const std::string& line, int size) const = 0;
  /// How much of each pixel the text covers, from 0 to 255. Its middle is the bitmap's.
  virtual Bitmap text_coverage(const std::string& line, int size) const = 0;
  /// One plane of values as RGB: averaged when reduced, as blocks when enlarged. NaN is white.
  virtual Bitmap shade(HostView<const float> values, Extent2 extent,
                       const Shading& shading) const = 0;

 protected:
  ~OpenCv() = default;
};

/// Loads the module if need be. Throws Error, saying what to install, if it cannot be loaded.
const OpenCv& opencv();

}  // namespace hmax

/// The module's one symbol. It gives an OpenCv, or null to a program of another version.
HMAX_MODULE_ENTRY const void* hmax_opencv(const char* version, hmax::Tenancy tenancy);
