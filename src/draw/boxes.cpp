#include "draw/boxes.h"

#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "draw/canvas.h"

namespace hmax {
namespace {

constexpr Colour kOutline{255, 214, 10};

void draw_box(Canvas& canvas, const Box& box, Extent2 image) {
  const auto pixels = [](double first, double size) {
    return Interval{static_cast<int>(std::lround(first)),
                    static_cast<int>(std::lround(first + size))};
  };
  const Interval rows = pixels(box.y, box.height);
  const Interval columns = pixels(box.x, box.width);
  const int side = std::max(image.height, image.width);
  const int thickness = 1 + side / 400;
  for (const int top : {rows.begin, rows.end - thickness})
    canvas.fill({{top, top + thickness}, columns}, kOutline);
  for (const int left : {columns.begin, columns.end - thickness})
    canvas.fill({rows, {left, left + thickness}}, kOutline);

  const int size = std::max(13, side / 50);
  const std::string score = text(std::fixed, std::setprecision(2), box.score);
  const Extent2 tag{size, text_width(score, size) + size / 3};
  const Offset2 corner{std::max(rows.begin - size, 0),
                       std::max(std::min(columns.begin, image.width - tag.width), 0)};
  canvas.fill(Window2::at(corner, tag), kOutline);
  canvas.write(corner + Offset2{size / 2, size / 6}, score, {size});
}

}  // namespace

Png draw_boxes(const ImageView& image, std::span<const Box> boxes) {
  const Extent2 extent = extent_of(image).plane();
  Canvas canvas(extent);
  canvas.paint(image);
  for (std::size_t i = boxes.size(); i-- > 0;) draw_box(canvas, boxes[i], extent);
  return canvas.to_png();
}

}  // namespace hmax
