#include "image/stack_layout.h"

#include "core/message.h"

namespace hmax {

std::optional<StackAxes> find_axes(std::span<const std::int64_t> shape, StackOrder order) {
  constexpr std::nullopt_t kNone = std::nullopt;
  std::vector<StackAxes> readings;
  if (shape.size() == 2) readings = {{kNone, 0, 1, kNone}};
  if (shape.size() == 3) readings = {{0, 1, 2, kNone}, {kNone, 0, 1, 2}, {2, 0, 1, kNone}};
  if (shape.size() == 4) readings = {{0, 1, 2, 3}, {0, 2, 3, 1}, {3, 0, 1, 2}};
  if (order == StackOrder::images_last && !readings.empty())
    std::rotate(readings.begin(), readings.end() - 1, readings.end());
  for (const StackAxes& axes : readings) {
    const std::int64_t channels = axes.channel ? shape[*axes.channel] : 1;
    if (shape[axes.y] >= kLeastSide && shape[axes.x] >= kLeastSide &&
        (channels == 1 || channels == 3 || channels == 4) &&
        (!axes.image || shape[*axes.image] > 0))
      return axes;
  }
  return std::nullopt;
}

std::optional<std::string> doubt_about_axes(std::span<const std::int64_t> shape, StackOrder order) {
  const std::optional<StackAxes> axes = find_axes(shape, order);
  if (!axes || shape.size() == 4 || axes->channel) return std::nullopt;
  const std::int64_t height = shape[axes->y];
  const std::int64_t width = shape[axes->x];
  const std::int64_t count = axes->image ? shape[*axes->image] : 1;
  const std::string taken =
      text("its shape of [", join(shape), "] is taken for ", counted(count, "grey image"), " of ",
           width, 'x', height, " pixels");
  if (!axes->image) return taken + "; if its rows are images, give them their height and width";
  if (count == 3) return taken + "; if it is one colour image, give it a fourth axis";
  // With the images at the other end, they would be square.
  if (height != width && count == shape[1]) {
    return text(taken, "; the images must be on the ",
                order == StackOrder::images_last ? "last" : "first", " axis");
  }
  return std::nullopt;
}

PixelFormat pixel_format_of(char kind, int size_bytes, int channels) {
  PixelFormat format{channels >= 3 ? Colours::rgb : Colours::grey,
                     channels == 4 ? Alpha::straight : Alpha::none, SampleType::float32, 1};
  if (kind == 'f' || kind == 'b') return format;
  format.needs_range = size_bytes > 2;
  if (format.needs_range) return format;
  format.full_scale = static_cast<float>((1 << (8 * size_bytes - (kind == 'i' ? 1 : 0))) - 1);
  if (kind == 'u') format.type = size_bytes == 1 ? SampleType::uint8 : SampleType::uint16;
  return format;
}

}  // namespace hmax
