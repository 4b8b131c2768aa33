#pragma once

#include <cstdint>
#include <string>

#include "core/image.h"
#include "opencv/opencv.h"

namespace hmax {

/// The bytes of a file.
using Png = std::vector<std::uint8_t>;

struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
};

inline constexpr Colour kPaper{255, 255, 255};
inline constexpr Colour kInk{28, 32, 40};
inline constexpr Colour kFaintInk{104, 112, 126};

/// `a` at 0, and `b` at 1.
Colour mix(Colour a, Colour b, double share);

/// In pixels, where pixel i covers [i, i + 1).
struct Point {
  double y = 0;
  double x = 0;
};

enum class Align : std::uint8_t { start, centre, end };
enum class Direction : std::uint8_t { rightwards, upwards };

struct TextStyle {
  int size = 20;  ///< The height of a line; capitals take about two thirds of it.
  Colour colour = kInk;
  Align align = Align::start;
  Direction direction = Direction::rightwards;
};

/// As large as fits `room`, in proportion.
Extent2 fitted(Extent2 extent, Extent2 room);

int text_width(const std::string& line, int size);
/// `line`, with its start replaced by dots if it is wider than `width`.
std::string shortened(std::string line, int size, int width);

/// A white picture to draw on. Whatever falls outside it is cut off.
class Canvas {
 public:
  /// Throws UsageError if it would be too large to open.
  explicit Canvas(Extent2 extent);

  void fill(Window2 window, Colour colour);
  void line(Point from, Point to, double thickness, Colour colour);
  void disc(Point centre, double radius, Colour colour);
  /// `anchor` lies on the middle of the line's height. Characters beyond ASCII are drawn as "?".
  void write(Offset2 anchor, const std::string& line, const TextStyle& style);
  /// Stretches one plane of values over `window`: averaged when reduced, as blocks when enlarged.
  void shade(Window2 window, HostView<const float> values, const Shading& shading);
  /// Likewise one grey plane, or red, green and blue ones that follow each other in `values`.
  void paint(Window2 window, const float* values, Extent3 extent, float black, float white);
  /// An image of three channels, pixel for pixel from the top left corner.
  void paint(const ImageView& image);
  /// A title and a fainter line below it, which take kHeadingHeight.
  void heading(int left, const std::string& title, const std::string& subtitle);

  Png to_png() const { return opencv().encode_png(pixels_); }

  static constexpr int kHeadingHeight = 116;

 private:
  /// The part of `window` that lies on the canvas.
  Window2 visible(Window2 window) const;
  void blend(Offset2 at, Colour colour, double share);

  Bitmap pixels_;  ///< RGB
};

}  // namespace hmax
