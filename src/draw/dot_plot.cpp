#include "draw/dot_plot.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/random.h"
#include "draw/scale.h"

namespace hmax {
namespace {

constexpr int kDotsMargin = 32;
constexpr int kDotPanelWidth = 740;
constexpr int kRowNameWidth = 190;
constexpr int kAboveRows = 72;
constexpr int kBelowRows = 56;
constexpr int kDotsText = 20;
constexpr Colour kMarkedInk{190, 40, 30};

void draw_row(Canvas& canvas, Interval rows, const Scale& scale, std::span<const double> values,
              Colour ink) {
  if (values.empty()) return;
  const auto count = static_cast<double>(values.size());
  const double radius = std::clamp(30 / std::sqrt(count), 1.0, std::min(4.0, rows.size() / 8.0));
  Random scatter(0);
  for (const double value : values) {
    canvas.disc({rows.begin + rows.size() * (0.15 + 0.7 * scatter.uniform()), scale.pixel(value)},
                radius, ink);
  }
  const double mean = scale.pixel(std::accumulate(values.begin(), values.end(), 0.0) / count);
  canvas.line({rows.begin + 2.0, mean}, {rows.end - 2.0, mean}, 3, kInk);
}

void draw_dots(Canvas& canvas, Offset2 corner, int row_height, const DotPanel& panel) {
  canvas.write(corner + Offset2{14, 0}, panel.title, {26});
  canvas.write(corner + Offset2{46, 0},
               shortened(panel.remark, kDotsText, kDotPanelWidth - kDotsMargin),
               {kDotsText, panel.is_marked ? kMarkedInk : kFaintInk});
  const Window2 plot = Window2::at(corner + Offset2{kAboveRows, kRowNameWidth},
                                   {row_height * static_cast<int>(panel.rows.size()),
                                    kDotPanelWidth - kRowNameWidth - 2 * kDotsMargin});
  std::vector<double> all;
  for (const DotPanel::Row& row : panel.rows)
    all.insert(all.end(), row.values.begin(), row.values.end());
  const Scale scale = Scale::covering(all, plot.columns.begin, plot.columns.end);
  for (int free = 0; const double tick : ticks(scale.low, scale.high)) {
    const auto x = static_cast<int>(scale.pixel(tick));
    canvas.fill({plot.rows, {x, x + 1}}, mix(kPaper, kFaintInk, 0.25));
    const int half = text_width(tick_label(tick), kDotsText) / 2;
    if (x - half < free) continue;
    canvas.write({plot.rows.end + 16, x}, tick_label(tick), {kDotsText, kInk, Align::centre});
    free = x + half + 10;
  }
  for (int r = 0; r < std::ssize(panel.rows); ++r) {
    const Interval rows = Interval{0, row_height} + (plot.rows.begin + r * row_height);
    canvas.write({rows.begin + row_height / 2, plot.columns.begin - 10},
                 shortened(panel.rows[r].name, kDotsText, kRowNameWidth - 10),
                 {kDotsText, kInk, Align::end});
    draw_row(canvas, rows, scale, panel.rows[r].values, kSeriesInks.at(r % kSeriesInks.size()));
  }
}

}  // namespace

Png draw_dot_plots(const std::string& title, const std::string& subtitle,
                   const std::vector<DotPanel>& panels) {
  const int row_height = panels[0].rows.size() > 6 ? 24 : 52;
  std::vector<int> tops{Canvas::kHeadingHeight};
  for (std::size_t p = 0; p < panels.size(); p += 2) {
    const auto rows =
        std::max(panels[p].rows.size(), panels[std::min(p + 1, panels.size() - 1)].rows.size());
    tops.push_back(tops.back() + kAboveRows + row_height * static_cast<int>(rows) + kBelowRows);
  }
  Canvas canvas({tops.back(), kDotsMargin + 2 * kDotPanelWidth});
  canvas.heading(kDotsMargin, title, subtitle);
  for (int p = 0; p < std::ssize(panels); ++p)
    draw_dots(canvas, {tops[p / 2], kDotsMargin + p % 2 * kDotPanelWidth}, row_height, panels[p]);
  return canvas.to_png();
}

}  // namespace hmax
