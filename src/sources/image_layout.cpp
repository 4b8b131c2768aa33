#include "sources/image_layout.h"

#include "arrays/array.h"
#include "core/message.h"
#include "image/stack_layout.h"
#include "system/file.h"
#include "system/hash.h"

namespace hmax {
namespace {

template <class Sample>
void interleave(const ImageLayout& layout, const Sample* samples, Raster& raster) {
  const auto [height, width] = layout.extent;
  const int channels = layout.channels;
  const std::int64_t x_step = layout.x_step;
  const bool rows_are_packed = x_step == channels && (channels == 1 || layout.channel_step == 1);
  for (int y = 0; y < height; ++y) {
    auto* row = raster.row<Sample>(y);
    if (rows_are_packed) {
      std::copy_n(samples + y * layout.y_step, width * x_step, row);
      continue;
    }
    for (int c = 0; c < channels; ++c) {
      const Sample* line = samples + y * layout.y_step + c * layout.channel_step;
      for (std::int64_t x = 0; x < width; ++x) row[x * channels + c] = line[x * x_step];
    }
  }
}

}  // namespace

ImageLayout ImageLayout::of(Shape sides, const std::string& axes, NumberType stored,
                            NumberType declared) {
  if (const std::size_t images = axes.find('N'); images != std::string::npos) sides[images] = 1;
  const auto step = [&](char axis) -> std::int64_t {
    const std::size_t place = axes.find(axis);
    if (place == std::string::npos) return 0;
    return element_count({sides.begin() + static_cast<std::ptrdiff_t>(place) + 1, sides.end()});
  };
  const auto channels = static_cast<int>(side_of(sides, axes, 'C'));
  return {checked_extent(side_of(sides, axes, 'W'), side_of(sides, axes, 'H')),
          channels,
          step('H'),
          step('W'),
          step('C'),
          stored,
          pixel_format_of(declared.kind, declared.size_bytes, channels)};
}

double ImageLayout::bytes_to_decode() const {
  constexpr double kBytesPerPixel = 64;
  return 2.0 * size_bytes() + kBytesPerPixel * extent.size();
}

Raster ImageLayout::raster_of(std::span<const std::byte> bytes) const {
  Raster raster(extent, format);
  if (format.type == SampleType::uint8 && stored.size_bytes == 1) {
    interleave(*this, reinterpret_cast<const std::uint8_t*>(bytes.data()), raster);
    return raster;
  }
  if (stored.kind == 'f' && stored.size_bytes == sizeof(float) && !stored.big_endian &&
      reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(float) == 0) {
    interleave(*this, reinterpret_cast<const float*>(bytes.data()), raster);
    return raster;
  }
  std::vector<std::byte> copy(bytes.begin(), bytes.end());
  std::vector<float> values(extent.size() * channels);
  stored.convert(copy, std::span(values));
  if (format.type == SampleType::float32) {
    interleave(*this, values.data(), raster);
  } else if (format.type == SampleType::uint16) {
    interleave(*this, std::vector<std::uint16_t>(values.begin(), values.end()).data(), raster);
  } else {
    interleave(*this, std::vector<std::uint8_t>(values.begin(), values.end()).data(), raster);
  }
  return raster;
}

std::uint64_t ImageLayout::seed() const {
  return hash_bytes(bytes_of(text(extent, ' ', channels, ' ', y_step, ' ', x_step, stored.kind,
                                  stored.size_bytes, stored.big_endian, format.full_scale)))
      .low;
}

}  // namespace hmax
