#include "sources/image_source.h"

namespace hmax {

Image load_image(ImageSource& source, std::int64_t index, PixelSettings settings,
                 Observer& observer) {
  try {
    DecodedImage decoded = source.read(index)(settings);
    if (decoded.more_frames) observer.first_frame_only(source.name(index));
    return std::move(decoded.image);
  } catch (const ImageError& error) {
    throw Error(text(source.name(index), ": ", error.what()));
  }
}

}  // namespace hmax
