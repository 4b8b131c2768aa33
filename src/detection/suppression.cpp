#include "detection/suppression.h"

#include <algorithm>

namespace hmax {
namespace {

double overlap_of(const Box& a, const Box& b) {
  const double across = std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x);
  const double down = std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y);
  if (across <= 0 || down <= 0) return 0;
  return across * down / std::min(a.width * a.height, b.width * b.height);
}

}  // namespace

std::vector<Box> suppress_overlaps(std::vector<Box> boxes, double overlap) {
  std::ranges::stable_sort(boxes, std::greater(), &Box::score);
  if (overlap >= 1) return boxes;
  std::vector<Box> kept;
  for (const Box& box : boxes) {
    if (std::ranges::none_of(kept,
                             [&](const Box& best) { return overlap_of(box, best) > overlap; }))
      kept.push_back(box);
  }
  return kept;
}

}  // namespace hmax
