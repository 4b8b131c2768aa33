#include "analysis/canvas.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/message.h"
#include "image/image_file.h"
#include "io/output_file.h"

namespace hmax {
namespace {

constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;
/// OpenCV's strokes have whole widths, so text is drawn this much larger and then reduced.
constexpr int kOversampling = 4;

cv::Mat matrix_of(std::vector<std::uint8_t>& pixels, Extent2 extent) {
  return {extent.height, extent.width, CV_8UC3, pixels.data()};
}

cv::Rect rectangle_of(Window2 window) {
  return {window.columns.begin, window.rows.begin, window.columns.size(), window.rows.size()};
}

void blend(std::uint8_t* pixel, Colour colour, double share) {
  const Colour mixed = mix({pixel[2], pixel[1], pixel[0]}, colour, share);
  pixel[0] = mixed.blue;
  pixel[1] = mixed.green;
  pixel[2] = mixed.red;
}

/// One "?" for each character that the font lacks.
std::string drawable(std::string line) {
  std::erase_if(line, [](char byte) { return (byte & 0xC0) == 0x80; });
  std::ranges::replace_if(
      line, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return line;
}

double font_scale(int size) {
  return kOversampling * size / 34.0;
}

int stroke_width(int size) {
  return std::max(kOversampling, kOversampling * size / 13);
}

/// How much of each pixel the text covers, from 0 to 255.
cv::Mat text_mask(const std::string& line, int size) {
  const cv::Size extent(text_width(line, size), size + size / 4);
  cv::Mat mask = cv::Mat::zeros(extent * kOversampling, CV_8U);
  const cv::Point start(stroke_width(size) / 2, mask.rows / 2 + kOversampling * size * 3 / 10);
  cv::putText(mask, drawable(line), start, kFont, font_scale(size), 255, stroke_width(size),
              cv::LINE_AA);
  cv::resize(mask, mask, extent, 0, 0, cv::INTER_AREA);
  return mask;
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
  const cv::Size box =
      cv::getTextSize(drawable(line), kFont, font_scale(size), stroke_width(size), nullptr);
  return box.width / kOversampling + 1;
}

std::string shortened(std::string line, int size, int width) {
  if (text_width(line, size) <= width) return line;
  line = drawable(line);
  while (!line.empty() && text_width("..." + line, size) > width) line.erase(0, 1);
  return "..." + line;
}

Canvas::Canvas(Extent2 extent) : extent_(extent) {
  if (extent.size() > kMostPixels) {
    throw UsageError(text("the picture would be ", extent, " pixels, which is too large"));
  }
  cv::setNumThreads(0);
  pixels_.assign(3 * extent.size(), 255);
}

void Canvas::fill(Window2 window, Colour colour) {
  const Window2 visible = intersect(window, Window2::at({}, extent_));
  if (visible.empty()) return;
  matrix_of(pixels_, extent_)(rectangle_of(visible))
      .setTo(cv::Scalar(colour.blue, colour.green, colour.red));
}

// Not cv::line, whose widths are whole pixels: the bars of a prototype need finer steps.
void Canvas::line(Point from, Point to, double thickness, Colour colour) {
  const double reach = (thickness + 1) / 2;
  const auto span = [reach](double a, double b, int size) {
    return intersect(Interval{static_cast<int>(std::min(a, b) - reach),
                              static_cast<int>(std::max(a, b) + reach) + 1},
                     {0, size});
  };
  const Interval rows = span(from.y, to.y, extent_.height);
  const Interval columns = span(from.x, to.x, extent_.width);
  const cv::Point2d along(to.x - from.x, to.y - from.y);
  for (int y = rows.begin; y < rows.end; ++y) {
    for (int x = columns.begin; x < columns.end; ++x) {
      const cv::Point2d offset(x + 0.5 - from.x, y + 0.5 - from.y);
      const double t = std::clamp(offset.dot(along) / std::max(along.dot(along), 1e-9), 0.0, 1.0);
      const double covered = reach - cv::norm(offset - t * along);
      if (covered > 0) blend(&pixels_[3 * (y * extent_.width + x)], colour, covered);
    }
  }
}

void Canvas::disc(Point centre, double radius, Colour colour) {
  line(centre, centre, 2 * radius, colour);
}

void Canvas::write(Offset2 anchor, const std::string& line, const TextStyle& style) {
  cv::Mat mask = text_mask(line, style.size);
  const int before = mask.cols * static_cast<int>(style.align) / 2;
  Offset2 corner = anchor - Offset2{mask.rows / 2, before};
  if (style.direction == Direction::upwards) {
    corner = anchor - Offset2{mask.cols - before, mask.rows / 2};
    cv::rotate(mask.clone(), mask, cv::ROTATE_90_COUNTERCLOCKWISE);
  }
  const Window2 visible =
      intersect(Window2::at(corner, {mask.rows, mask.cols}), Window2::at({}, extent_));
  for (int y = visible.rows.begin; y < visible.rows.end; ++y) {
    for (int x = visible.columns.begin; x < visible.columns.end; ++x) {
      blend(&pixels_[3 * (y * extent_.width + x)], style.colour,
            mask.at<std::uint8_t>(y - corner.y, x - corner.x) / 255.0);
    }
  }
}

void Canvas::shade(Window2 window, HostView<const float> values, const Shading& shading) {
  const Window2 visible = intersect(window, Window2::at({}, extent_));
  if (visible.empty() || values.extent.empty()) return;
  const cv::Mat source(values.extent.height, values.extent.width, CV_32F,
                       const_cast<float*>(values.data), values.pitch * sizeof(float));
  // Whole blocks first, so that all come out equally wide.
  const cv::Size size = rectangle_of(window).size();
  cv::Mat shaded = source;
  if (size.width > source.cols || size.height > source.rows) {
    cv::resize(source, shaded, {}, divide_up(size.width, source.cols),
               divide_up(size.height, source.rows), cv::INTER_NEAREST);
  }
  cv::resize(shaded, shaded, size, 0, 0, cv::INTER_AREA);
  const double gain = shading.high != shading.low ? 255.0 / (shading.high - shading.low) : 0;
  shaded.convertTo(shaded, CV_8U, gain, -gain * shading.low);
  if (shading.palette == Palette::grey) {
    cv::cvtColor(shaded, shaded, cv::COLOR_GRAY2BGR);
  } else {
    const bool inferno = shading.palette == Palette::inferno;
    cv::applyColorMap(shaded, shaded, inferno ? cv::COLORMAP_INFERNO : cv::COLORMAP_VIRIDIS);
  }
  shaded(rectangle_of(visible - window.origin()))
      .copyTo(matrix_of(pixels_, extent_)(rectangle_of(visible)));
}

void Canvas::heading(int left, const std::string& title, const std::string& subtitle) {
  const int room = extent_.width - 2 * left;
  write({42, left}, shortened(title, 36, room), {36});
  write({82, left}, shortened(subtitle, 22, room), {22, kFaintInk});
}

void Canvas::save_png(const std::filesystem::path& path) {
  std::vector<std::uint8_t> file;
  if (!cv::imencode(".png", matrix_of(pixels_, extent_), file, {cv::IMWRITE_PNG_COMPRESSION, 6})) {
    throw Error(text(path.string(), ": cannot encode the picture"));
  }
  write_file(path, std::as_bytes(std::span(file)));
}

}  // namespace hmax
