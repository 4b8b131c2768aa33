#include "sources/image_source.h"

#include "system/cpus.h"
#include "system/memory.h"

namespace hmax {

Image load_image(ImageSource& source, std::int64_t index, PixelSettings settings,
                 Observer& observer) {
  try {
    const MemoryBudget budget = memory_budget();
    ImageSource::Decode decode;
    with_threads(1, [&] { decode = source.read(index); });
    DecodedImage decoded = decode(settings, [&](double size_bytes, auto /*extent*/) {
      if (size_bytes > budget.bytes)
        throw ImageError("decoding it " + budget.shortfall(size_bytes));
    });
    for (const Doubt& doubt : decoded.doubts) observer.doubted(source.name(index), doubt);
    return std::move(decoded.image);
  } catch (const ImageError& error) {
    throw Error(text(source.name(index), ": ", error.what()));
  }
}

}  // namespace hmax
