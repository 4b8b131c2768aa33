#include "draw/match_panel.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <numeric>

#include "core/message.h"
#include "draw/filter_sheet.h"

namespace hmax {
namespace {

constexpr int kMatchColumns = 4;
constexpr int kMatchGap = 24;
constexpr int kBadgeRadius = 15;
constexpr int kCaptionHeight = 54;
constexpr std::array<Colour, 8> kMarkColours{{{230, 57, 70},
                                              {29, 120, 225},
                                              {240, 150, 0},
                                              {0, 160, 110},
                                              {160, 80, 220},
                                              {0, 170, 200},
                                              {235, 90, 170},
                                              {140, 160, 20}}};

struct Mark {
  int channel = 0;
  float value = 0;
  double miss = 0;  ///< Least for the match that is most worth showing.
  Point centre;     ///< In the image.
  Point size;       ///< Of the cells that the prototype covers there.
};

/// The stage whose units the last stage, a global pool, searched.
int searched_stage(const Trace& trace) {
  return trace.model.input_of(static_cast<int>(trace.model.stages.size()) - 1);
}

/// The filters that the pooled channels stand for, if they do.
const FilterBank* prototypes_of(const Trace& trace) {
  const int stage = searched_stage(trace);
  const Filter* filter = stage == kInputStage ? nullptr : trace.model.stages[stage].filter();
  const int depth = trace.plan.layers[trace.plan.matching_pool()->output].depth;
  return filter != nullptr && filter->channels == ChannelUse::together &&
                 filter->bank->size() == depth
             ? filter->bank.get()
             : nullptr;
}

double energy_of(std::span<const float> filter) {
  return std::inner_product(filter.begin(), filter.end(), filter.begin(), 0.0);
}

/// For each prototype, whether it has at least the median energy of its size. The others are
/// nearly blank, and any blank area matches them well.
std::vector<bool> strong_prototypes(const FilterBank& bank) {
  std::vector<bool> strong(bank.size());
  for (const FilterGroup& group : bank.groups()) {
    std::vector<int> order = group.indices;
    std::vector<double> energies(bank.size());
    for (const int i : order) energies[i] = energy_of(bank.values(i));
    std::ranges::stable_sort(order, {}, [&](int i) { return energies[i]; });
    for (const int i : std::span(order).subspan(order.size() / 2)) strong[i] = true;
  }
  return strong;
}

/// For a distance, its share of the distance to a blank window: faint prototypes are near to much.
double relative_miss(const Filter& filter, int channel, double value) {
  if (!uses_distance(filter.response)) return -value;
  const Response response = filter.response_for(filter.bank->shape(channel));
  const double energy = energy_of(filter.bank->values(channel));
  if (response.kind == ResponseKind::gaussian)
    return -std::log(std::max(value, 1e-300)) / (response.gain * energy);
  return (response.kind == ResponseKind::distance ? value * value : value) / energy;
}

/// The matches in the pool's first grid, for each shape of prototype, the best last.
std::vector<std::vector<Mark>> ranked_marks(const Trace& trace) {
  const Plan& plan = trace.plan;
  const int pooled = plan.matching_pool()->output;
  const auto place = std::ranges::find(plan.exports, pooled) - plan.exports.begin();
  const std::span<const float> values = trace.row.subspan(plan.row_offset(static_cast<int>(place)));
  const Extent3 grid = plan.layers[pooled].bands[0].extent();
  const FilterBank* bank = prototypes_of(trace);

  const std::vector<bool> strong = bank != nullptr ? strong_prototypes(*bank) : std::vector<bool>();
  std::vector<std::vector<Mark>> groups(bank != nullptr ? bank->groups().size() : 1);
  for (std::int64_t i = 0; i < grid.size(); ++i) {
    const std::optional<Match>& match = trace.matches[i];
    if (!match) continue;
    Mark mark{static_cast<int>(i / grid.plane().size()),
              values[i],
              cost_sign(keeping(plan.layers[pooled].best)) * values[i],
              {match->y + 0.5, match->x + 0.5}};
    if (bank != nullptr) {
      const Filter& filter = *trace.model.stages[searched_stage(trace)].filter();
      if (uses_distance(filter.response) &&
          !(strong[mark.channel] && energy_of(bank->values(mark.channel)) > 0))
        continue;
      mark.miss = relative_miss(filter, mark.channel, mark.value);
      const Layer& searched = plan.layers[plan.matching_pool()->input];
      const Extent2 shape = filter.reach_of(bank->shape(mark.channel));
      mark.size = {shape.height * searched.row_spacing_in_image(match->band),
                   shape.width * searched.column_spacing_in_image(match->band)};
    }
    groups[bank != nullptr ? bank->group_of(mark.channel) : 0].push_back(mark);
  }
  for (std::vector<Mark>& group : groups) {
    std::ranges::stable_sort(group, std::greater(), &Mark::miss);
  }
  return groups;
}

std::vector<Mark> choose_marks(const Trace& trace) {
  const Extent2 image = trace.plan.image;
  const double apart = 0.16 * std::min(image.height, image.width);
  std::vector<std::vector<Mark>> groups = ranked_marks(trace);
  std::vector<Mark> chosen;
  for (std::size_t round = 0; round < kMarkColours.size(); ++round) {
    for (std::vector<Mark>& group : groups) {
      if (group.empty() || chosen.size() == kMarkColours.size()) continue;
      const Mark mark = chosen.emplace_back(group.back());
      for (std::vector<Mark>& others : groups) {
        std::erase_if(others, [&](const Mark& other) {
          return std::hypot(other.centre.y - mark.centre.y, other.centre.x - mark.centre.x) < apart;
        });
      }
    }
  }
  return chosen;
}

/// As [depth, y, x].
std::vector<float> planes_of(const ImageView& image) {
  const Extent3 extent = extent_of(image);
  std::vector<float> planes(extent.size());
  std::visit(
      [&](const auto& view) {
        float* out = planes.data();
        for (int line = 0; line < extent.depth * extent.height; ++line) {
          for (int x = 0; x < extent.width; ++x)
            *out++ = intensity_of<float>(view[{line / extent.height, line % extent.height, x}]);
        }
      },
      image);
  return planes;
}

void draw_box(Canvas& canvas, Point low, Point high, Colour colour) {
  for (const auto& [from, to] : {std::pair{low, Point{low.y, high.x}},
                                 {low, {high.y, low.x}},
                                 {high, {low.y, high.x}},
                                 {high, {high.y, low.x}}}) {
    canvas.line(from, to, 3, colour);
  }
}

void draw_badge(Canvas& canvas, Point centre, int mark) {
  canvas.disc(centre, kBadgeRadius + 2, kPaper);
  canvas.disc(centre, kBadgeRadius, kMarkColours.at(mark));
  canvas.write({static_cast<int>(centre.y), static_cast<int>(centre.x)}, text(mark + 1),
               {24, kPaper, Align::centre});
}

void draw_marked_image(Canvas& canvas, Window2 window, const ImageView& image,
                       const std::vector<Mark>& marks) {
  const Extent2 extent = extent_of(image).plane();
  const std::vector<float> pixels = planes_of(image);
  canvas.paint(window, pixels.data(), extent_of(image), 0, std::max(std::ranges::max(pixels), 1.F));
  const auto corner = [&](const Mark& mark, double side) {
    const auto along = [side](double centre, double size, int count, Interval to) {
      return to.begin + to.size() * std::clamp((centre + side * size / 2) / count, 0.0, 1.0);
    };
    return Point{along(mark.centre.y, mark.size.y, extent.height, window.rows),
                 along(mark.centre.x, mark.size.x, extent.width, window.columns)};
  };
  for (std::size_t i = 0; i < marks.size(); ++i) {
    draw_box(canvas, corner(marks[i], -1), corner(marks[i], 1), kMarkColours.at(i));
  }
  for (int i = 0; i < std::ssize(marks); ++i) {
    const Point at = corner(marks[i], -1);
    draw_badge(canvas, {std::max(at.y, 1.0 * window.rows.begin + kBadgeRadius), at.x}, i);
  }
}

}  // namespace

void draw_match_panel(Canvas& canvas, Window2 panel, const Trace& trace) {
  const FilterBank* bank = prototypes_of(trace);
  const float faint = bank != nullptr ? faint_weight(*bank) : 0;
  const std::vector<Mark> marks = choose_marks(trace);
  const int side = (panel.rows.size() - kMatchGap / 2) / 2 - kCaptionHeight;
  const Extent2 image = trace.plan.image;
  const int room = panel.columns.size() - kMatchColumns * (side + kMatchGap) - kMatchGap;
  const Extent2 shown = fitted(image, {panel.rows.size(), room});
  draw_marked_image(canvas, Window2::at(panel.origin(), shown), trace.image, marks);

  for (int i = 0; i < std::ssize(marks); ++i) {
    const Offset2 corner =
        panel.origin() +
        Offset2{i / kMatchColumns * (side + kCaptionHeight + kMatchGap),
                shown.width + 2 * kMatchGap + i % kMatchColumns * (side + kMatchGap)};
    const Window2 tile = Window2::at(corner, {side, side});
    if (bank != nullptr) {
      draw_filter(canvas, tile, *bank, marks[i].channel, trace.model, searched_stage(trace), faint);
    }
    const Point low{1.0 * corner.y, 1.0 * corner.x};
    draw_box(canvas, low, {low.y + side, low.x + side}, kMarkColours.at(i));
    draw_badge(canvas, {low.y + side + 27, low.x + kBadgeRadius}, i);
    canvas.write(corner + Offset2{side + 27, 40},
                 text('#', marks[i].channel, ": ", std::setprecision(4), marks[i].value), {20});
  }
}

}  // namespace hmax
