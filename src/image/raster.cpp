#include "image/raster.h"

#include <cmath>
#include <cstring>
#include <optional>

#include "core/message.h"
#include "core/option_names.h"
#include "image/sample_range.h"
#include "system/processor.h"

namespace hmax {
namespace {

// MATLAB's rgb2gray weights, in millionths.
constexpr std::uint32_t kRed = 298'936;
constexpr std::uint32_t kGreen = 587'043;
constexpr std::uint32_t kBlue = 114'021;
constexpr std::uint32_t kWhole = kRed + kGreen + kBlue;

/// Far beyond any picture, and far below where a window's energy overflows.
constexpr float kMaxMagnitude = 1e9F;

std::uint8_t grey_level(std::uint32_t red, std::uint32_t green, std::uint32_t blue) {
  return (kRed * red + kGreen * green + kBlue * blue + kWhole / 2) / kWhole;
}

HMAX_ALSO_FOR_AVX2 void rgb_to_levels(const std::uint8_t* rgb, std::uint8_t* grey,
                                      std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    grey[i] = grey_level(rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2]);
  }
}

double nominal_scale(const PixelFormat& format) {
  return format.nominal_scale.value_or(format.full_scale);
}

/// Whether its samples are just the light, as grey or RGB.
bool is_plain(const PixelFormat& format) {
  return format.alpha == Alpha::none &&
         (format.colours == Colours::grey || format.colours == Colours::rgb);
}

/// From 0 to 1, with the colours multiplied by alpha.
struct Pixel {
  float red;
  float green;
  float blue;
  float alpha;
};

template <class Sample>
class PixelReader {
 public:
  PixelReader(Raster& raster, SampleRange range, float opaque)
      : samples_(raster.row<Sample>(0)),
        format_(raster.format),
        channels_(format_.channels()),
        black_(static_cast<float>(range.black * format_.full_scale / nominal_scale(format_))),
        span_(static_cast<float>(range.white * format_.full_scale / nominal_scale(format_)) -
              black_),
        opaque_(opaque) {}

  Pixel operator[](std::int64_t index) const {
    const auto sample = [&](int channel) {
      return static_cast<float>(samples_[index * channels_ + channel]);
    };
    const float alpha = format_.alpha == Alpha::none ? 1 : sample(channels_ - 1) / opaque_;
    if (alpha <= 0) return {};  // What lies under full transparency may even be NaN.
    const float gain = format_.alpha == Alpha::straight ? alpha : 1;
    const float black = format_.alpha == Alpha::premultiplied ? black_ * alpha : black_;
    const auto at = [&](int channel) { return (sample(channel) - black) / span_; };
    const auto light = [&](int channel) { return gain * at(channel); };
    const auto unlit = [&](int channel) { return alpha - light(channel); };
    switch (format_.colours) {
      case Colours::grey:
        return {light(0), light(0), light(0), alpha};
      case Colours::inverted_grey:
        return {unlit(0), unlit(0), unlit(0), alpha};
      case Colours::rgb:
        return {light(0), light(1), light(2), alpha};
      case Colours::cmyk: {
        const float paper = unlit(3) / alpha;
        return {unlit(0) * paper, unlit(1) * paper, unlit(2) * paper, alpha};
      }
      case Colours::inverted_cmyk:
        return {light(0) * at(3), light(1) * at(3), light(2) * at(3), alpha};
    }
    return {};
  }

  /// Of a plain picture.
  float intensity(std::int64_t sample) const {
    return (static_cast<float>(samples_[sample]) - black_) / span_;
  }

 private:
  const Sample* samples_;
  PixelFormat format_;
  int channels_;
  float black_;
  float span_;
  float opaque_;
};

/// The 8-bit level that `value` is, or -1. The slack is float rounding, well under a 16-bit step.
/// It is free of branches, so that a loop over it is vectorised.
int exact_level(float value) {
  constexpr float kSlack = 1e-4F;
  const float scaled = value * 255;
  const int level = static_cast<int>(std::min(std::max(0.0F, scaled + kSlack), 255.0F));
  const int is_exact = (scaled >= -kSlack) & (scaled - static_cast<float>(level) <= kSlack);
  return level | (is_exact - 1);
}

/// Gives up at the first pixel that is transparent or needs more than 8 bits.
template <class Sample>
std::optional<Image> as_levels(const PixelReader<Sample>& pixels, Extent2 extent, int depth) {
  HostBuffer<std::uint8_t> levels(extent.size() * lanes_of(depth));
  std::uint8_t* out = levels.data();
  for (std::int64_t i = 0; i < extent.size(); ++i) {
    const Pixel pixel = pixels[i];
    const int red = exact_level(pixel.red);
    const int green = exact_level(pixel.green);
    const int blue = exact_level(pixel.blue);
    if (pixel.alpha != 1 || red < 0 || green < 0 || blue < 0) return std::nullopt;
    if (depth == 1) {
      *out++ = grey_level(red, green, blue);
    } else {
      for (const int level : {red, green, blue, 0}) *out++ = level;
    }
  }
  return Image(std::move(levels), extent, depth);
}

/// Of 8-bit grey or RGB.
Image image_of_levels(HostBuffer<std::uint8_t> levels, Extent2 extent, int channels, int depth) {
  if (channels == 1 && depth == 1) return {std::move(levels), extent};
  HostBuffer<std::uint8_t> lanes(extent.size() * lanes_of(depth));
  if (depth == 1) {
    rgb_to_levels(levels.data(), lanes.data(), extent.size());
    return {std::move(lanes), extent};
  }
  const int step = channels == 1 ? 0 : 1;
  std::uint8_t* out = lanes.data();
  for (std::int64_t i = 0; i < extent.size(); ++i) {
    const std::uint8_t* pixel = levels.data() + i * channels;
    for (const int level : {+pixel[0], +pixel[step], +pixel[2 * step], 0}) *out++ = level;
  }
  return {std::move(lanes), extent, depth};
}

/// As `as_levels`, but several times as fast.
template <class Sample>
std::optional<Image> plain_as_levels(const PixelReader<Sample> pixels, Extent2 extent, int channels,
                                     int depth) {
  const std::int64_t row_size = std::int64_t{extent.width} * channels;
  HostBuffer<std::uint8_t> levels(extent.height * row_size);
  std::uint8_t* out = levels.data();
  for (std::int64_t first = 0; first < levels.size(); first += row_size) {
    int least = 0;
    for (std::int64_t i = first; i < first + row_size; ++i) {
      const int level = exact_level(pixels.intensity(i));
      least = std::min(least, level);
      out[i] = level;
    }
    if (least < 0) return std::nullopt;
  }
  return image_of_levels(std::move(levels), extent, channels, depth);
}

float checked(double value) {
  if (!(std::abs(value) <= kMaxMagnitude))
    throw ImageError("a pixel is NaN, infinite or beyond 1e9");
  return static_cast<float>(value);
}

template <class Sample>
Image convert(Raster& raster, PixelSettings settings, std::vector<Doubt>& doubts) {
  const double full_scale = nominal_scale(raster.format);
  const SampleRange range = settings.range.value_or(SampleRange{0, full_scale});
  if (full_scale > 1 && std::max(range.black, range.white) > full_scale + 1) {
    doubts.push_back({text("its samples cannot reach the top of ", option_name("range")),
                      text(", as they end at ", full_scale)});
  }
  const PixelReader<Sample> pixels(raster, range, opaque_sample(raster, settings.range));
  const int depth = depth_of(settings.colour);
  std::optional<Image> levels =
      is_plain(raster.format)
          ? plain_as_levels(pixels, raster.extent, raster.format.channels(), depth)
          : as_levels(pixels, raster.extent, depth);
  if (levels) return std::move(*levels);
  if (!settings.range) {
    settings.range = evident_range(raster, settings.ignores_scale);
    if (settings.range) return convert<Sample>(raster, settings, doubts);
  }

  HostBuffer<float> values(raster.extent.size() * lanes_of(depth));
  float* out = values.data();
  for (std::int64_t i = 0; i < raster.extent.size(); ++i) {
    const Pixel pixel = pixels[i];
    const float behind = (1 - pixel.alpha) * static_cast<float>(settings.background);
    if (depth == 1) {
      const double weighted =
          double{kRed} * pixel.red + double{kGreen} * pixel.green + double{kBlue} * pixel.blue;
      *out++ = checked(weighted * (1.0 / kWhole) + behind);
    } else {
      for (const float light : {pixel.red, pixel.green, pixel.blue})
        *out++ = checked(light + behind);
      *out++ = 0;
    }
  }
  return {std::move(values), raster.extent, depth};
}

}  // namespace

int PixelFormat::colour_channels() const {
  if (colours == Colours::rgb) return 3;
  return colours == Colours::cmyk || colours == Colours::inverted_cmyk ? 4 : 1;
}

int PixelFormat::sample_bytes() const {
  if (type == SampleType::uint8) return 1;
  return type == SampleType::uint16 ? 2 : 4;
}

Extent2 checked_extent(std::int64_t width, std::int64_t height) {
  if (width < kLeastSide || height < kLeastSide) {
    throw ImageError(
        text(width, 'x', height, " is too small; the limit is ", kLeastSide, " pixels a side"));
  }
  if (width > kMostPixels / height) {
    throw ImageError(text(width, 'x', height, " is too large; the limit is ",
                          kMostPixels / 1'000'000, " megapixels"));
  }
  return {static_cast<int>(height), static_cast<int>(width)};
}

Raster clear_canvas(Extent2 extent) {
  Raster canvas(extent, {Colours::rgb, Alpha::straight});
  std::memset(canvas.bytes.data(), 0, canvas.bytes.size());
  return canvas;
}

Image to_image(Raster raster, PixelSettings settings, std::vector<Doubt>& doubts) {
  const PixelFormat& format = raster.format;
  if (format.needs_range && !settings.range)
    throw ImageError("its 32-bit or wider integers have no agreed white; give " +
                     option_name("range", "LOW,HIGH"));
  if (format.type == SampleType::float32) return convert<float>(raster, settings, doubts);
  if (format.type == SampleType::uint16) return convert<std::uint16_t>(raster, settings, doubts);
  if (is_plain(format) && format.full_scale == 255 && !settings.range) {
    return image_of_levels(std::move(raster.bytes), raster.extent, format.channels(),
                           depth_of(settings.colour));
  }
  return convert<std::uint8_t>(raster, settings, doubts);
}

}  // namespace hmax
