#include "detection/suppression.h"

#include <algorithm>
#include <cmath>
#include <map>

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
  // Boxes that overlap share a cell of a grid, whose cells are the size of an average box.
  double cell_width = 0;
  double cell_height = 0;
  for (const Box& box : boxes) {
    cell_width += box.width / std::ssize(boxes);
    cell_height += box.height / std::ssize(boxes);
  }
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<Box>> grid;
  std::vector<std::vector<Box>*> cells;
  std::vector<Box> kept;
  for (const Box& box : boxes) {
    const auto place = [](double at, double size) { return std::llround(std::floor(at / size)); };
    cells.clear();
    for (auto y = place(box.y, cell_height); y <= place(box.y + box.height, cell_height); ++y) {
      for (auto x = place(box.x, cell_width); x <= place(box.x + box.width, cell_width); ++x)
        cells.push_back(&grid[{y, x}]);
    }
    const auto covers = [&](const Box& best) { return overlap_of(box, best) > overlap; };
    if (std::ranges::any_of(cells,
                            [&](const auto* cell) { return std::ranges::any_of(*cell, covers); }))
      continue;
    for (std::vector<Box>* cell : cells) cell->push_back(box);
    kept.push_back(box);
  }
  return kept;
}

}  // namespace hmax
