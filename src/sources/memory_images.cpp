#include "sources/memory_images.h"

namespace hmax {

void MemoryImages::add(const void* samples, std::int64_t count, const ImageLayout& layout) {
  stacks_.push_back({count_, static_cast<const std::byte*>(samples), layout, layout.seed()});
  count_ += count;
}

const MemoryImages::Stack& MemoryImages::stack_of(std::int64_t index) const {
  return *(std::ranges::upper_bound(stacks_, index, {}, &Stack::first) - 1);
}

std::span<const std::byte> MemoryImages::samples_of(std::int64_t index) const {
  const Stack& stack = stack_of(index);
  const ImageLayout& image = stack.image;
  const std::int64_t last = (image.extent.height - 1) * image.y_step +
                            (image.extent.width - 1) * image.x_step +
                            (image.channels - 1) * image.channel_step;
  const std::size_t size_bytes = (last + 1) * image.stored.size_bytes;
  return {stack.samples + (index - stack.first) * size_bytes, size_bytes};
}

Hash MemoryImages::fingerprint(std::int64_t index) const {
  return hash_bytes(samples_of(index), stack_of(index).seed);
}

ImageSource::Decode MemoryImages::read(std::int64_t index) {
  return [this, index](PixelSettings settings, const Claim& claim) {
    const ImageLayout& layout = stack_of(index).image;
    const std::span<const std::byte> samples = samples_of(index);
    const bool is_ready = layout.format.type == SampleType::uint8 && layout.channels == 1 &&
                          settings.colour == ColourSpace::grey && !settings.range;
    claim(is_ready ? 0 : layout.bytes_to_decode(), layout.extent);
    DecodedImage decoded{.fingerprint = fingerprint(index)};
    if (is_ready) {
      const auto [height, width] = layout.extent;
      decoded.image =
          Image(HostView<const std::uint8_t>{reinterpret_cast<const std::uint8_t*>(samples.data()),
                                             {1, height, width},
                                             layout.y_step});
    } else {
      decoded.image = to_image(layout.raster_of(samples), settings, decoded.doubts);
    }
    return decoded;
  };
}

}  // namespace hmax
