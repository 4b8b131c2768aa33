#include "draw/heat_map.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/message.h"
#include "draw/scale.h"

namespace hmax {
namespace {

constexpr int kMapMargin = 32;
constexpr int kLabelGap = 10;
constexpr int kAxisNameSize = 24;
constexpr int kSmallestLabel = 13;
constexpr int kWidestLabel = 280;
constexpr int kScaleWidth = 170;

/// Neighbouring rows of one name.
std::vector<Interval> runs_of(const std::vector<std::string>& names) {
  std::vector<Interval> runs;
  for (int i = 0; i < std::ssize(names); ++i) {
    if (i == 0 || names[i] != names[i - 1]) runs.push_back({i, i});
    ++runs.back().end;
  }
  return runs;
}

struct Label {
  std::string words;
  Interval pixels;

  int middle() const { return (pixels.begin + pixels.end) / 2; }
};

std::vector<Label> place_labels(const HeatMap& map, int side, int size) {
  const auto pixel = [&](int row) {
    return static_cast<int>(std::int64_t{row} * side / std::ssize(map.names));
  };
  std::vector<Label> labels;
  for (const Interval run : runs_of(map.names)) {
    Label label{map.names[run.begin], {pixel(run.begin), pixel(run.end)}};
    if (!labels.empty() && label.middle() - labels.back().middle() < size) continue;
    label.words = shortened(label.words, size, kWidestLabel);
    labels.push_back(std::move(label));
  }
  return labels;
}

void draw_scale(Canvas& canvas, Window2 bar, const HeatMap& map) {
  const auto [palette, low, high] = map.shading;
  const int height = bar.rows.size();
  std::vector<float> ramp(height);
  for (int y = 0; y < height; ++y) ramp[y] = 1 - static_cast<float>(y) / static_cast<float>(height);
  canvas.shade(bar, HostView<const float>::dense(ramp.data(), {1, height, 1}), {palette, 0, 1});
  for (const double tick : ticks(low, high)) {
    const double share = high > low ? (tick - low) / (high - low) : 0;
    const int y = bar.rows.end - 1 - static_cast<int>(share * (height - 1));
    canvas.fill(Window2::at({y, bar.columns.end}, {1, 6}), kInk);
    canvas.write({y, bar.columns.end + kLabelGap}, tick_label(tick), {20});
  }
  canvas.write({bar.rows.begin + height / 2, bar.columns.begin + kScaleWidth - 2 * kAxisNameSize},
               map.scale_name, {kAxisNameSize, kInk, Align::centre, Direction::upwards});
}

/// In light ink on the dark half of the scale. Small cells leave their zeros out.
void write_values(Canvas& canvas, Window2 area, const HeatMap& map) {
  const auto count = static_cast<int>(map.names.size());
  const int cell = area.rows.size() / count;
  if (cell < kSmallestLabel) return;
  const int size = std::clamp(cell * 3 / 5, kSmallestLabel - 3, 36);
  for (int i = 0; i < count * count; ++i) {
    const float value = map.values[i];
    if (std::lround(value) == 0 && cell < 3 * kSmallestLabel) continue;
    const bool dark = value < std::midpoint(map.shading.low, map.shading.high);
    canvas.write(area.origin() + Offset2{i / count * cell + cell / 2, i % count * cell + cell / 2},
                 text(std::lround(value)), {size, dark ? kPaper : kInk, Align::centre});
  }
}

}  // namespace

Png draw_heat_map(const HeatMap& map) {
  const auto count = static_cast<int>(map.names.size());
  const auto runs = static_cast<int>(runs_of(map.names).size());
  int side = std::clamp(std::min(runs, 128) * kSmallestLabel, 800, 1664);
  if (map.numbered && count <= 128) side = std::max(side, count * 20);
  if (count <= side) side = round_up(side, count);
  const int size = std::clamp(side / runs, kSmallestLabel, 22);
  const std::vector<Label> labels = place_labels(map, side, size);
  int widest = 0;
  for (const Label& label : labels) widest = std::max(widest, text_width(label.words, size));
  const bool level = std::ranges::all_of(labels, [&](const Label& label) {
    return text_width(label.words, size) + kLabelGap <= label.pixels.size();
  });

  const int axis_name = map.rows_name.empty() ? 0 : kAxisNameSize + kLabelGap;
  const int top = Canvas::kHeadingHeight;
  const int left = kMapMargin + axis_name + widest + kLabelGap;
  const int bottom = top + side + kLabelGap + (level ? size : widest) + axis_name;
  Canvas canvas({bottom + kMapMargin, left + side + kMapMargin + kScaleWidth});
  canvas.heading(kMapMargin, map.title, map.subtitle);
  canvas.shade(Window2::at({top, left}, {side, side}),
               HostView<const float>::dense(map.values.data(), {1, count, count}), map.shading);
  if (map.numbered) write_values(canvas, Window2::at({top, left}, {side, side}), map);
  for (const Label& label : labels) {
    canvas.write({top + label.middle(), left - kLabelGap}, label.words, {size, kInk, Align::end});
    canvas.write({top + side + kLabelGap + (level ? size / 2 : 0), left + label.middle()},
                 label.words,
                 level ? TextStyle{size, kInk, Align::centre}
                       : TextStyle{size, kInk, Align::end, Direction::upwards});
    if (runs == count) continue;
    for (const int edge : {label.pixels.begin, label.pixels.end - 1}) {
      canvas.fill(Window2::at({top + edge, left - kLabelGap / 2}, {1, kLabelGap / 2}), kInk);
      canvas.fill(Window2::at({top + side, left + edge}, {kLabelGap / 2, 1}), kInk);
    }
  }
  canvas.write({top + side / 2, kMapMargin + kAxisNameSize / 2}, map.rows_name,
               {kAxisNameSize, kFaintInk, Align::centre, Direction::upwards});
  canvas.write({bottom - kAxisNameSize / 2, left + side / 2}, map.columns_name,
               {kAxisNameSize, kFaintInk, Align::centre});
  draw_scale(canvas, Window2::at({top, left + side + kMapMargin}, {side, 26}), map);
  return canvas.to_png();
}

}  // namespace hmax
