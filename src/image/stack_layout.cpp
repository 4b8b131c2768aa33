#include "image/stack_layout.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "core/message.h"
#include "core/option_names.h"

namespace hmax {
namespace {

using Shape = std::span<const std::int64_t>;

constexpr const char* kRule = "1 to 4 channels and sides of at least 8";
static_assert(kLeastSide == 8);

bool fits(Shape shape, const std::string& axes) {
  if (shape.size() != axes.size()) return false;
  const auto side = [&](char axis) { return side_of(shape, axes, axis); };
  return std::min(side('H'), side('W')) >= kLeastSide && side('C') >= 1 && side('C') <= 4 &&
         side('N') > 0;
}

/// Those that fit, the most usual first.
std::vector<std::string> readings_of(Shape shape, StackOrder order) {
  std::vector<std::string> all{"HW", "NHW", "HWC", "CHW", "HWN", "NHWC", "NCHW", "HWCN"};
  if (order == StackOrder::images_last) std::swap(all[1], all[4]);
  std::erase_if(all, [&](const std::string& axes) { return !fits(shape, axes); });
  return all;
}

double elongation(Shape shape, const std::string& axes) {
  const double aspect = 1.0 * side_of(shape, axes, 'H') / side_of(shape, axes, 'W');
  return std::max(aspect, 1 / aspect);
}

/// Whether people mean a shape as `other` about as often as they mean it as `usual`.
bool rivals(Shape shape, const std::string& usual, const std::string& other) {
  if (side_of(shape, usual, 'C') > 1) return side_of(shape, usual, 'C') == 2;
  if (other.find('N') == std::string::npos) return side_of(shape, other, 'C') == 3;
  // With the images at the other end, they would be square, or far less oblong.
  const double own = elongation(shape, usual);
  const double theirs = elongation(shape, other);
  return (theirs == 1 && own > 1) || (theirs <= 2 && own >= 3 * theirs);
}

std::string describe(Shape shape, const std::string& axes) {
  const auto side = [&](char axis) { return side_of(shape, axes, axis); };
  return text(option_name("axes", axes), " for ", counted(side('N'), "image"), " of ", side('W'),
              'x', side('H'), side('C') > 1 ? text(" with ", side('C'), " channels") : "");
}

}  // namespace

std::string parse_axes(std::string given) {
  std::ranges::transform(given, given.begin(), [](unsigned char c) { return std::toupper(c); });
  const std::set letters(given.begin(), given.end());
  if (letters.size() == given.size() && letters.contains('H') && letters.contains('W') &&
      given.find_first_not_of("NHWC") == std::string::npos) {
    return given;
  }
  throw UsageError(
      text("expected H and W, and perhaps N and C, in the order of the axes, such as "
           "NHW, HWC or NCHW; not \"",
           given, '"'));
}

bool may_be_images(Shape shape, const std::string& given) {
  return given.empty() ? !readings_of(shape, StackOrder::images_first).empty() : fits(shape, given);
}

std::string find_axes(Shape shape, StackOrder order, const std::string& given) {
  const std::string has = text("its shape is [", join(shape), ']');
  if (!given.empty()) {
    if (fits(shape, given)) return given;
    throw UnclearStack(
        text(has, ", which does not fit ", option_name("axes", given), " with ", kRule));
  }
  const std::vector<std::string> readings = readings_of(shape, order);
  if (readings.empty()) {
    throw ImageError(text(has, ", but images are ",
                          order == StackOrder::images_last
                              ? "H x W x N or H x W x C x N"
                              : "[H, W], [N, H, W], [N, H, W, C] or [N, C, H, W]",
                          ", with ", kRule));
  }
  for (const std::string& other : std::span(readings).subspan(1)) {
    if (!rivals(shape, readings[0], other)) continue;
    throw UnclearStack(
        text(has, "; give ", describe(shape, readings[0]), ", or ", describe(shape, other)));
  }
  return readings[0];
}

std::int64_t side_of(Shape shape, const std::string& axes, char axis) {
  const std::size_t place = axes.find(axis);
  return place == std::string::npos ? 1 : shape[place];
}

PixelFormat pixel_format_of(char kind, int size_bytes, int channels) {
  PixelFormat format{channels >= 3 ? Colours::rgb : Colours::grey,
                     channels % 2 == 0 ? Alpha::straight : Alpha::none, SampleType::float32, 1};
  if (kind == 'f' || kind == 'b') return format;
  format.needs_range = size_bytes > 2;
  if (format.needs_range) return format;
  format.full_scale = static_cast<float>((1 << (8 * size_bytes - (kind == 'i' ? 1 : 0))) - 1);
  if (kind == 'u') format.type = size_bytes == 1 ? SampleType::uint8 : SampleType::uint16;
  return format;
}

}  // namespace hmax
