#include "image/codecs/decoder.h"

#include "core/message.h"
#include "image/image_file.h"

namespace hmax {

std::vector<Doubt> Decoder::doubts() const {
  std::vector<Doubt> all;
  if (more_frames_) all.push_back({"only the first page or frame is used"});
  if (doubt_) all.push_back(*doubt_);
  return all;
}

void Decoder::declare_size(std::int64_t width, std::int64_t height) {
  if (width < kLeastSide || height < kLeastSide) {
    throw ImageError(
        text(width, 'x', height, " is too small; the limit is ", kLeastSide, " pixels a side"));
  }
  if (width > kMostPixels / height) {
    throw ImageError(text(width, 'x', height, " is too large; the limit is ",
                          kMostPixels / 1'000'000, " megapixels"));
  }
  extent_ = {static_cast<int>(height), static_cast<int>(width)};
}

}  // namespace hmax
