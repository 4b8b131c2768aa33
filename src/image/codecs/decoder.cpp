#include "image/codecs/decoder.h"

namespace hmax {

std::vector<Doubt> Decoder::doubts() const {
  std::vector<Doubt> all;
  if (more_frames_) all.push_back({"only the first page or frame is used"});
  if (doubt_) all.push_back(*doubt_);
  return all;
}

void Decoder::declare_size(std::int64_t width, std::int64_t height) {
  extent_ = checked_extent(width, height);
}

}  // namespace hmax
