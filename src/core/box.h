#pragma once

namespace hmax {

/// Around something that was found, in pixels. The image's top left corner is at (0, 0).
struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
  float score = 0;
};

}  // namespace hmax
