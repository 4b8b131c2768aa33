#include "draw/filter_sheet.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/message.h"
#include "draw/channel_tags.h"

namespace hmax {
namespace {

constexpr int kSheetWidth = 1600;
constexpr int kMargin = 32;
constexpr int kGap = 12;
constexpr int kCaptionSize = 17;
constexpr int kMostShown = 96;
constexpr int kColumns = 12;
constexpr Colour kTile{240, 242, 246};

/// The middle part of `window`, of this extent.
Window2 centred(Window2 window, Extent2 extent) {
  const Offset2 inset{(window.rows.size() - extent.height) / 2,
                      (window.columns.size() - extent.width) / 2};
  return Window2::at(window.origin() + inset, extent);
}

/// Zero is mid-grey where there are negative weights.
void draw_planes(Canvas& canvas, Window2 window, Extent3 shape, std::span<const float> values) {
  const auto [low, high] = std::ranges::minmax(values);
  const float peak = std::max(-low, high);
  const int across = static_cast<int>(std::ceil(std::sqrt(shape.depth)));
  const int side = divide_up(window.rows.size(), across) - (across > 1 ? 2 : 0);
  for (int d = 0; d < shape.depth && side > 0; ++d) {
    const Offset2 place{d / across * (side + 2), d % across * (side + 2)};
    canvas.shade(centred(Window2::at(window.origin() + place, {side, side}),
                         fitted(shape.plane(), {side, side})),
                 HostView<const float>::dense(&values[shape.index({d, 0, 0})],
                                              {1, shape.height, shape.width}),
                 {Palette::grey, low < 0 ? -peak : 0, peak});
  }
}

void draw_colours(Canvas& canvas, Window2 window, Extent3 shape, std::span<const float> values) {
  const auto [low, high] = std::ranges::minmax(values);
  const float peak = std::max(-low, high);
  canvas.paint(centred(window, fitted(shape.plane(), window.extent())), values.data(), shape,
               low < 0 ? -peak : 0, peak);
}

void draw_bars(Canvas& canvas, Window2 window, Extent3 shape, std::span<const float> values,
               const std::vector<ChannelTag>& tags, const Filter& filter, float faint) {
  window = centred(window, fitted(shape.plane(), window.extent()));
  canvas.fill(window, kTile);
  const auto [least, most] = std::ranges::minmax(values);
  const double high = std::max(most, faint);
  const double low = most > least ? std::max(least, 0.F) : 0;
  const std::vector<int> strongest = strongest_channels(shape, values);
  const double step = window.rows.size() / (shape.height + 0.3);

  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return values[i]; });  // Strong bars on top.
  for (const int i : order) {
    const auto [channel, cell] = std::div(i, shape.height * shape.width);
    if (values[i] <= low || (filter.sparse && channel != strongest[cell])) continue;
    const auto [y, x] = std::div(cell, shape.width);
    const double strength = (values[i] - low) / (high - low);
    draw_bar(canvas,
             {window.rows.begin + (y + 0.65) * step, window.columns.begin + (x + 0.65) * step},
             tags[channel].angle.value_or(0), step * (0.3 + 0.55 * strength),
             std::max((shape.depth > 6 ? 0.07 : 0.12) * step, 1.2),
             mix(kTile, tags[channel].ink, filter.sparse ? strength : strength * strength));
  }
}

struct Captioned {
  int index;
  std::string caption;
};

struct Selection {
  std::vector<Captioned> filters;
  int columns = kColumns;
  int common_side = 0;  ///< If not 0, filters are drawn to one scale, at which this fills a tile.
};

/// One row for each filter of a size, if there are several sizes.
Selection select_gabors(const Gabor& gabor) {
  const std::vector<ChannelTag> tags = gabor_tags(gabor);
  const auto angles = static_cast<int>(tags.size());
  const auto sizes = static_cast<int>(gabor.size.size());
  Selection selection{{}, sizes > 1 ? sizes : angles, std::ranges::max(gabor.size)};
  if (sizes == 1 && angles > 8) selection.columns = 6;
  if (sizes == 1 && !tags[0].name.empty()) selection.columns = 4;  // Their captions are long.
  for (int a = 0; a < angles; ++a) {
    for (int s = 0; s < sizes; ++s) {
      const std::string angle = ", " + tags[a].caption();
      selection.filters.push_back(
          {s * angles + a, text(gabor.size[s], " px", sizes > 1 ? "" : angle)});
    }
  }
  return selection;
}

Selection select_first(const FilterBank& bank) {
  const auto shapes = static_cast<int>(bank.groups().size());
  const int each = bank.size() <= kMostShown ? kMostShown : std::max(kMostShown / shapes, 1);
  Selection selection;
  for (const FilterGroup& group : bank.groups()) {
    for (int i = 0; i < std::min(group.size(), each); ++i) {
      if (std::ssize(selection.filters) == kMostShown) break;
      selection.filters.push_back(
          {group.indices[i], text('#', group.indices[i], "  ", group.shape.plane())});
    }
  }
  selection.columns = std::clamp(static_cast<int>(selection.filters.size()), 4, kColumns);
  return selection;
}

std::string describe(const FilterBank& bank, std::int64_t shown,
                     const std::vector<ChannelTag>& tags) {
  const std::string count =
      text(shown < bank.size() ? text(shown, " of ") : "", bank.size(), " filters");
  if (are_colours(tags)) return count + "; more of a colour is a greater weight on it";
  if (!have_angles(tags)) return count + "; lighter is a greater weight";
  return text(count, " over ", bank.shape(0).depth,
              tags[0].name.empty() ? " orientations" : " channels",
              "; a longer, darker bar is a greater positive weight",
              bank.is_whitened() ? " on the whitened input" : "");
}

}  // namespace

void draw_bar(Canvas& canvas, Point centre, double degrees, double length, double thickness,
              Colour colour) {
  const double radians = degrees * std::numbers::pi / 180;
  const Point half{std::cos(radians) * length / 2, std::sin(radians) * length / 2};
  canvas.line({centre.y - half.y, centre.x - half.x}, {centre.y + half.y, centre.x + half.x},
              thickness, colour);
}

float faint_weight(const FilterBank& bank) {
  std::vector<float> peaks(bank.size());
  for (int i = 0; i < bank.size(); ++i) peaks[i] = std::ranges::max(bank.values(i));
  const auto median = peaks.begin() + bank.size() / 2;
  std::ranges::nth_element(peaks, median);
  return *median / 3;
}

void draw_filter(Canvas& canvas, Window2 window, const FilterBank& bank, int index,
                 const Model& model, int stage, float faint) {
  const Extent3 shape = bank.shape(index);
  const std::vector<ChannelTag> tags = channel_tags(model, model.input_of(stage), shape.depth);
  if (are_colours(tags)) {
    draw_colours(canvas, window, shape, bank.values(index));
  } else if (!have_angles(tags)) {
    draw_planes(canvas, window, shape, bank.values(index));
  } else {
    draw_bars(canvas, window, shape, bank.values(index), tags, *model.stages[stage].filter(),
              faint);
  }
}

Png draw_filter_sheet(const FilterBank& bank, const Model& model, int stage,
                      const std::string& title) {
  const std::optional<Gabor>& gabor = model.stages[stage].required_filter().gabor;
  const bool generated = gabor && same_filters(bank, make_gabor_bank(*gabor));
  const auto [filters, columns, common_side] =
      generated ? select_gabors(*gabor) : select_first(bank);

  const int pitch = std::max((kSheetWidth - 2 * kMargin + kGap) / std::max(columns, 4), 64);
  const int side = pitch - kGap;
  const int caption_size = std::clamp(side / 8, kCaptionSize, 26);
  const int row_pitch = side + caption_size + 2 * kGap;
  const int rows = divide_up(static_cast<int>(filters.size()), columns);
  Canvas canvas({Canvas::kHeadingHeight + rows * row_pitch + kGap,
                 std::max(kSheetWidth, 2 * kMargin + columns * pitch - kGap)});
  std::string subtitle = describe(bank, std::ssize(filters),
                                  channel_tags(model, model.input_of(stage), bank.shape(0).depth));
  if (generated && gabor->size.size() > 1) {
    subtitle += text("; rows at ", join(gabor->orientations), " deg",
                     gabor->phase.size() > 1 ? ", each by phase" : "",
                     gabor->opponent ? ", each by opponent colours" : "");
  }
  canvas.heading(kMargin, title, subtitle);
  const float faint = faint_weight(bank);
  for (int i = 0; i < std::ssize(filters); ++i) {
    const Offset2 corner{Canvas::kHeadingHeight + i / columns * row_pitch,
                         kMargin + i % columns * pitch};
    const int width = bank.shape(filters[i].index).width;
    const int drawn = generated ? std::max(side * width / common_side, 1) : side;
    draw_filter(canvas, centred(Window2::at(corner, {side, side}), {drawn, drawn}), bank,
                filters[i].index, model, stage, faint);
    canvas.write(corner + Offset2{side + (kGap + caption_size) / 2, side / 2}, filters[i].caption,
                 {caption_size, kFaintInk, Align::centre});
  }
  return canvas.to_png();
}

}  // namespace hmax
