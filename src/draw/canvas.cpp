#include "draw/canvas.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/message.h"

namespace hmax {
namespace {

constexpr int kChannels = 3;

Extent2 checked(Extent2 extent) {
  if (extent.size() > kMostPixels) {
    throw UsageError(text("the picture would be ", extent, " pixels, which is too large"));
  }
  return extent;
}

template <class Visit>
void for_each_pixel(Window2 window, Visit visit) {
  for (int y = window.rows.begin; y < window.rows.end; ++y) {
    for (int x = window.columns.begin; x < window.columns.end; ++x) visit(Offset2{y, x});
  }
}

/// One "?" for each character that the font lacks.
std::string drawable(std::string line) {
  std::erase_if(line, [](char byte) { return (byte & 0xC0) == 0x80; });
  std::ranges::replace_if(
      line, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return line;
}

}  // namespace

Colour mix(Colour a, Colour b, double share) {
  const auto level = [share](double from, double to) {
    return static_cast<std::uint8_t>(std::lround(std::lerp(from, to, std::clamp(share, 0.0, 1.0))));
  };
  return {level(a.red, b.red), level(a.green, b.green), level(a.blue, b.blue)};
}

Extent2 fitted(Extent2 extent, Extent2 room) {
  const double zoom = std::min(1.0 * room.height / extent.height, 1.0 * room.width / extent.width);
  const auto side = [zoom](int cells) {
    return std::max(static_cast<int>(std::lround(zoom * cells)), 1);
  };
  return {side(extent.height), side(extent.width)};
}

int text_width(const std::string& line, int size) {
  return opencv().text_width(drawable(line), size);
}

std::string shortened(std::string line, int size, int width) {
  if (text_width(line, size) <= width) return line;
  line = drawable(line);
  while (!line.empty() && text_width("..." + line, size) > width) line.erase(0, 1);
  return "..." + line;
}

Canvas::Canvas(Extent2 extent) : pixels_(checked(extent), kChannels) {
  std::fill_n(pixels_.bytes.data(), pixels_.bytes.size(), 255);
}

Window2 Canvas::visible(Window2 window) const {
  return intersect(window, Window2::at({}, pixels_.extent));
}

void Canvas::blend(Offset2 at, Colour colour, double share) {
  std::uint8_t* pixel = pixels_.pixel(at);
  const Colour mixed = share < 1 ? mix({pixel[0], pixel[1], pixel[2]}, colour, share) : colour;
  pixel[0] = mixed.red;
  pixel[1] = mixed.green;
  pixel[2] = mixed.blue;
}

void Canvas::fill(Window2 window, Colour colour) {
  for_each_pixel(visible(window), [&](Offset2 at) { blend(at, colour, 1); });
}

// Not OpenCV's line, whose widths are whole pixels: the bars of a prototype need finer steps.
void Canvas::line(Point from, Point to, double thickness, Colour colour) {
  const double reach = (thickness + 1) / 2;
  const auto span = [reach](double a, double b) {
    return Interval{static_cast<int>(std::min(a, b) - reach),
                    static_cast<int>(std::max(a, b) + reach) + 1};
  };
  const auto dot = [](Point a, Point b) { return a.x * b.x + a.y * b.y; };
  const Point along{to.y - from.y, to.x - from.x};
  for_each_pixel(visible({span(from.y, to.y), span(from.x, to.x)}), [&](Offset2 at) {
    const Point offset{at.y + 0.5 - from.y, at.x + 0.5 - from.x};
    const double t = std::clamp(dot(offset, along) / std::max(dot(along, along), 1e-9), 0.0, 1.0);
    const Point aside{offset.y - t * along.y, offset.x - t * along.x};
    const double covered = reach - std::sqrt(dot(aside, aside));
    if (covered > 0) blend(at, colour, covered);
  });
}

void Canvas::disc(Point centre, double radius, Colour colour) {
  line(centre, centre, 2 * radius, colour);
}

void Canvas::write(Offset2 anchor, const std::string& line, const TextStyle& style) {
  const Bitmap coverage = opencv().text_coverage(drawable(line), style.size);
  const int height = coverage.extent.height;
  const int length = coverage.extent.width;
  const int before = length * static_cast<int>(style.align) / 2;
  const bool upwards = style.direction == Direction::upwards;
  const Window2 box =
      upwards ? Window2::at(anchor - Offset2{length - before, height / 2}, {length, height})
              : Window2::at(anchor - Offset2{height / 2, before}, {height, length});
  for_each_pixel(visible(box), [&](Offset2 at) {
    const Offset2 inside = at - box.origin();
    const Offset2 in_text = upwards ? Offset2{inside.x, length - 1 - inside.y} : inside;
    blend(at, style.colour, *coverage.pixel(in_text) / 255.0);
  });
}

void Canvas::shade(Window2 window, HostView<const float> values, const Shading& shading) {
  if (visible(window).empty() || values.extent.empty()) return;
  const Bitmap shaded = opencv().shade(values, window.extent(), shading);
  for_each_pixel(visible(window), [&](Offset2 at) {
    std::copy_n(shaded.pixel(at - window.origin()), kChannels, pixels_.pixel(at));
  });
}

void Canvas::paint(Window2 window, const float* values, Extent3 extent, float black, float white) {
  const auto plane = [&](int d) {
    return HostView<const float>::dense(values + extent.index({d, 0, 0}),
                                        {1, extent.height, extent.width});
  };
  if (extent.depth == 1) return shade(window, plane(0), {Palette::grey, black, white});
  for (int d = 0; d < kChannels && !visible(window).empty() && !extent.empty(); ++d) {
    const Bitmap shaded = opencv().shade(plane(d), window.extent(), {Palette::grey, black, white});
    for_each_pixel(visible(window),
                   [&](Offset2 at) { pixels_.pixel(at)[d] = *shaded.pixel(at - window.origin()); });
  }
}

void Canvas::paint(const ImageView& image) {
  const auto copy = [this](const auto& view) {
    for_each_pixel(visible(Window2::at({}, view.extent.plane())), [&](Offset2 at) {
      std::transform(view.cell(at.y, at.x), view.cell(at.y, at.x) + kChannels, pixels_.pixel(at),
                     [](auto sample) {
                       return std::lround(255 * std::clamp(intensity_of<float>(sample), 0.F, 1.F));
                     });
    });
  };
  std::visit(copy, image);
}

void Canvas::heading(int left, const std::string& title, const std::string& subtitle) {
  const int room = pixels_.extent.width - 2 * left;
  write({42, left}, shortened(title, 36, room), {36});
  write({82, left}, shortened(subtitle, 22, room), {22, kFaintInk});
}

}  // namespace hmax
