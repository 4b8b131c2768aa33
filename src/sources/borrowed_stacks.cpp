#include "sources/borrowed_stacks.h"

#include <cassert>

namespace hmax {

void BorrowedStacks::add(std::span<const std::byte> bytes, NumberType type, const Shape& shape,
                         StackAxes axes) {
  const auto step = [&](int axis) {
    return element_count({shape.begin() + axis + 1, shape.end()});
  };
  const int channels = axes.channel ? static_cast<int>(shape[*axes.channel]) : 1;
  const ImageLayout image{checked_extent(shape[axes.x], shape[axes.y]),
                          channels,
                          step(axes.y),
                          step(axes.x),
                          axes.channel ? step(*axes.channel) : 0,
                          type,
                          pixel_format_of(type.kind, type.size_bytes, channels)};
  assert(axes.image == 0 && std::ssize(bytes) == shape[0] * image.size_bytes());
  stacks_.push_back({count_, bytes, image, image.seed()});
  count_ += shape[0];
}

const BorrowedStacks::Borrowed& BorrowedStacks::stack_of(std::int64_t index) const {
  return *(std::ranges::upper_bound(stacks_, index, {}, &Borrowed::first) - 1);
}

std::span<const std::byte> BorrowedStacks::samples_of(std::int64_t index) const {
  const Borrowed& stack = stack_of(index);
  const std::int64_t size_bytes = stack.image.size_bytes();
  return stack.bytes.subspan((index - stack.first) * size_bytes, size_bytes);
}

Hash BorrowedStacks::fingerprint(std::int64_t index) const {
  return hash_bytes(samples_of(index), stack_of(index).seed);
}

ImageSource::Decode BorrowedStacks::read(std::int64_t index) {
  return [this, index](PixelSettings settings, const Claim& claim) {
    const ImageLayout& layout = stack_of(index).image;
    const std::span<const std::byte> samples = samples_of(index);
    const bool is_ready = layout.format.type == SampleType::uint8 && layout.channels == 1 &&
                          settings.colour == ColourSpace::grey && !settings.range;
    claim(is_ready ? 0 : layout.bytes_to_decode(), layout.extent);
    DecodedImage decoded{.fingerprint = fingerprint(index)};
    if (is_ready) {
      const auto [height, width] = layout.extent;
      decoded.image = Image(HostView<const std::uint8_t>{
          reinterpret_cast<const std::uint8_t*>(samples.data()), {1, height, width}, width});
    } else {
      decoded.image = to_image(layout.raster_of(samples), settings, decoded.doubts);
    }
    return decoded;
  };
}

}  // namespace hmax
