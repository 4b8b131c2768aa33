#include "image/orientation.h"

#include <algorithm>

#include "image/codecs/tag_directory.h"

namespace hmax {
namespace {

constexpr int kOrientationTag = 274;

template <class Pixel>
Image turned(HostView<const Pixel> stored, const Orientation& how) {
  const Extent2 from = stored.extent.plane();
  const Extent2 to = how.upright(from);
  const int lanes = stored.lanes();
  const Pixel* origin =
      stored.cell(how.flip_rows ? from.height - 1 : 0, how.flip_columns ? from.width - 1 : 0);
  std::int64_t down = how.flip_rows ? -stored.pitch : stored.pitch;
  std::int64_t across = how.flip_columns ? -lanes : lanes;
  if (how.transpose) std::swap(down, across);

  // In strips, so that a transposition reads from few cache lines at a time.
  constexpr int kStrip = 64;
  HostBuffer<Pixel> pixels(to.size() * lanes);
  for (int left = 0; left < to.width; left += kStrip) {
    const int right = std::min(left + kStrip, to.width);
    for (std::int64_t y = 0; y < to.height; ++y) {
      for (int lane = 0; lane < lanes; ++lane) {
        const Pixel* line = origin + y * down + lane;
        Pixel* row = pixels.data() + y * to.width * lanes + lane;
        for (std::int64_t x = left; x < right; ++x) row[x * lanes] = line[x * across];
      }
    }
  }
  return {std::move(pixels), to, stored.extent.depth};
}

}  // namespace

Orientation Orientation::from_tag(std::uint32_t value) {
  return {.flip_rows = value == 3 || value == 4 || value == 6 || value == 7,
          .flip_columns = value == 2 || value == 3 || value == 7 || value == 8,
          .transpose = value >= 5 && value <= 8};
}

Orientation Orientation::from_exif(std::string_view exif) {
  if (exif.starts_with(kExifPrefix)) exif.remove_prefix(kExifPrefix.size());
  return from_tag(TagDirectory(exif).integer(kOrientationTag).value_or(1));
}

Image Orientation::upright(Image stored) const {
  if (!flip_rows && !flip_columns && !transpose) return stored;
  return std::visit([&](const auto& view) { return turned(view, *this); }, stored.view());
}

}  // namespace hmax
