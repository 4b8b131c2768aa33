#include "model/folded_filters.h"

#include <numeric>
#include <optional>

namespace hmax {
namespace {

/// Parts that differ by less than this share of a filter's length differ by float32 rounding.
constexpr double kRounding = 2e-7;

FoldedFilters::Part fold(std::span<const float> filter, Extent2 shape, Extent2 quarter, int channel,
                         bool odd_down, bool odd_across) {
  filter = filter.subspan(channel * shape.size());
  FoldedFilters::Part part{channel, odd_down, odd_across};
  for (int y = 0; y < quarter.height; ++y) {
    for (int x = 0; x < quarter.width; ++x) {
      const int far_y = shape.height - 1 - y;
      const int far_x = shape.width - 1 - x;
      const auto across = [&](int row) {
        return filter[row * shape.width + x] +
               (odd_across ? -1.0 : 1.0) * filter[row * shape.width + far_x];
      };
      // The kernel adds a middle row or column to itself.
      const int repeats = (y == far_y ? 2 : 1) * (x == far_x ? 2 : 1);
      const double sum = across(y) + (odd_down ? -1 : 1) * across(far_y);
      part.weights.push_back(static_cast<float>(sum / (4 * repeats)));
    }
  }
  return part;
}

/// Of a - sign b, as a whole filter.
double squared_length(const std::vector<float>& a, double sign, const std::vector<float>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - sign * b[i]) * (a[i] - sign * b[i]);
  return 4 * sum;
}

std::optional<FoldedFilters::Term> find_twin(const std::vector<FoldedFilters::Part>& parts,
                                             const FoldedFilters::Part& part, double negligible) {
  for (int i = 0; i < std::ssize(parts); ++i) {
    if (parts[i].channel != part.channel || parts[i].odd_down != part.odd_down ||
        parts[i].odd_across != part.odd_across)
      continue;
    for (const float sign : {1.0F, -1.0F}) {
      if (squared_length(part.weights, sign, parts[i].weights) <= negligible) return {{i, sign}};
    }
  }
  return std::nullopt;
}

}  // namespace

FoldedFilters::FoldedFilters(const FilterGroup& group, Response how)
    : depth(group.shape.depth),
      shape(group.shape.plane()),
      quarter{divide_up(shape.height, 2), divide_up(shape.width, 2)},
      response(how),
      filters(group.size()) {
  for (int m = 0; m < group.size(); ++m) {
    const std::span<const float> filter = group.filter(m);
    const double negligible = kRounding * kRounding *
                              std::inner_product(filter.begin(), filter.end(), filter.begin(), 0.0);
    for (int kind = 0; kind < 4 * depth; ++kind) {
      Part part = fold(filter, shape, quarter, kind / 4, kind / 2 % 2 == 1, kind % 2 == 1);
      if (squared_length(part.weights, 0, part.weights) <= negligible) continue;
      const std::optional<Term> twin = find_twin(parts, part, negligible);
      filters[m].push_back(twin.value_or(Term{static_cast<int>(parts.size()), 1}));
      if (!twin) parts.push_back(std::move(part));
    }
  }
}

}  // namespace hmax
