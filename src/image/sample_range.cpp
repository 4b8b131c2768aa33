#include "image/sample_range.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/message.h"
#include "core/option_names.h"

namespace hmax {
namespace {

/// How far a resize in another program may have gone beyond white, as a share of it, and beyond
/// black, as a share of the brightest sample. Lanczos on noise comes close to both.
constexpr float kOvershoot = 0.5F;
constexpr float kUndershoot = 0.3F;
/// Values that were standardised, as for a neural network, stay below this.
constexpr float kLeastTopOfLevels = 16;

/// NaN is passed over.
struct Extremes {
  float low = std::numeric_limits<float>::infinity();
  float high = -std::numeric_limits<float>::infinity();
};

/// Of some channels of the pixels that are visible, or of all pixels.
template <class Sample>
Extremes extremes_of(const Raster& raster, Interval channels, bool only_visible) {
  const auto* samples = reinterpret_cast<const Sample*>(raster.bytes.data());
  const int step = raster.format.channels();
  const std::int64_t count = raster.extent.size() * step;
  if (channels.size() == step) {
    const Eigen::Map<const Eigen::ArrayX<Sample>> all(samples, count);
    return {1.0F * all.minCoeff(), 1.0F * all.maxCoeff()};  // A NaN is refused anyway.
  }
  Extremes found;
  for (const Sample* pixel = samples; pixel < samples + count; pixel += step) {
    if (only_visible && pixel[step - 1] <= 0) continue;
    for (int c = channels.begin; c < channels.end; ++c) {
      found.low = std::min<float>(found.low, pixel[c]);
      found.high = std::max<float>(found.high, pixel[c]);
    }
  }
  return found;
}

Extremes extremes_of(const Raster& raster, Interval channels, bool only_visible = false) {
  if (raster.format.type == SampleType::float32)
    return extremes_of<float>(raster, channels, only_visible);
  return raster.format.type == SampleType::uint16
             ? extremes_of<std::uint16_t>(raster, channels, only_visible)
             : extremes_of<std::uint8_t>(raster, channels, only_visible);
}

Extremes alpha_of(const Raster& raster) {
  const PixelFormat& format = raster.format;
  if (format.alpha == Alpha::none) return {format.full_scale, format.full_scale};
  return extremes_of(raster, {format.colour_channels(), format.channels()});
}

/// That of the fewest usual bits that hold it.
float top_for(float sample) {
  for (const int bits : {8, 10, 12, 14, 16}) {
    const auto top = static_cast<float>((1 << bits) - 1);
    if (sample <= top * (1 + kOvershoot)) return top;
  }
  return sample;
}

}  // namespace

float opaque_sample(const Raster& raster, const std::optional<SampleRange>& range) {
  const PixelFormat& format = raster.format;
  const float most = alpha_of(raster).high;
  for (int c = 0; most <= 0 && c < format.colour_channels(); ++c) {
    if (const Extremes hidden = extremes_of(raster, {c, c + 1}); hidden.low < hidden.high)
      throw ImageError("it is wholly transparent, but holds a picture; save it without its alpha");
  }
  if (!range || format.nominal_scale) return format.full_scale;
  // Alpha may be on the scale of the colours, or on its own.
  const auto top = static_cast<float>(std::max(range->black, range->white));
  const bool is_beyond = most > format.full_scale * (1 + kOvershoot);
  return is_beyond || most == top ? std::max(top, most) : format.full_scale;
}

std::optional<SampleRange> evident_range(const Raster& raster, bool ignores_scale) {
  const PixelFormat& format = raster.format;
  const float white = format.full_scale;
  const bool has_16_bits = format.nominal_scale.value_or(white) >= (1 << 15) - 1;
  if (format.type != SampleType::float32 && !has_16_bits) return std::nullopt;
  const auto [low, high] = extremes_of(raster, {0, format.colour_channels()}, true);
  if (!std::isfinite(high - low)) return std::nullopt;
  const Extremes alpha = alpha_of(raster);

  const bool is_beyond = std::max(high, alpha.high) > white * (1 + kOvershoot);
  const bool is_faint = has_16_bits && high > 0 && high <= white / 4;
  const bool is_signed =
      low < -kUndershoot * high || (low < 0 && is_beyond && high < kLeastTopOfLevels);
  if (!is_beyond && !is_faint && !is_signed) return std::nullopt;

  const float top = top_for(high);
  const bool is_opaque = alpha.low == alpha.high && (alpha.low == white || alpha.low == top);
  const bool is_light = format.colours == Colours::grey || format.colours == Colours::rgb;
  if (ignores_scale && !is_signed && is_opaque && is_light) return SampleRange{0, top};
  throw ImageError(text(
      std::setprecision(5), "its samples run from ", low, " to ", high,
      alpha.high > white ? text(" and its alpha to ", alpha.high) : "", ", but 0 is black and ",
      white, " is white; say which are meant with ", option_name("range", "LOW,HIGH"), ", such as ",
      option_name("range", is_signed ? text(-white, ',', white) : text("0,", top)), ", or ",
      option_name("range", text("0,", white)), " to take them as they are"));
}

}  // namespace hmax
