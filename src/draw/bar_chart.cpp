#include "draw/bar_chart.h"

#include <algorithm>
#include <cmath>

#include "draw/scale.h"

namespace hmax {
namespace {

constexpr int kChartMargin = 32;
constexpr int kPlotLeft = 150;
constexpr int kPlotHeight = 440;
constexpr int kChartLine = 44;
constexpr int kChartText = 22;
constexpr int kWidestGroupName = 300;

void draw_whiskered(Canvas& canvas, const Bar& bar, Interval columns, const Scale& scale,
                    Colour ink) {
  const auto row = [&](double value) { return static_cast<int>(std::lround(scale.pixel(value))); };
  const int middle = (columns.begin + columns.end) / 2;
  if (std::isnan(bar.value))
    return canvas.write({row(0) - kChartText, middle}, "n/a", {18, kFaintInk, Align::centre});
  canvas.fill({{row(std::max(bar.value, 0.0)), row(std::min(bar.value, 0.0))}, columns}, ink);
  if (std::isnan(bar.low)) return;
  canvas.fill({{row(bar.high), row(bar.low)}, {middle - 1, middle + 1}}, kInk);
  for (const double end : {bar.low, bar.high})
    canvas.fill(Window2::at({row(end) - 1, middle - 7}, {2, 14}), kInk);
}

void draw_bars(Canvas& canvas, Window2 plot, const BarChart& chart, const BarChart::Panel& panel) {
  std::vector<double> values{0};
  for (const Bar& bar : panel.bars) values.insert(values.end(), {bar.value, bar.low, bar.high});
  if (panel.band) values.insert(values.end(), {panel.band->first, panel.band->second});
  const Scale scale = Scale::covering(values, plot.rows.end, plot.rows.begin);
  const auto row = [&](double value) { return static_cast<int>(std::lround(scale.pixel(value))); };

  for (const double tick : ticks(scale.low, scale.high)) {
    canvas.fill({{row(tick), row(tick) + 1}, plot.columns}, mix(kPaper, kFaintInk, 0.2));
    canvas.write({row(tick), plot.columns.begin - 10}, tick_label(tick),
                 {kChartText, kInk, Align::end});
  }
  if (const auto& band = panel.band) {
    canvas.fill({{row(band->second), row(band->first) + 1}, plot.columns},
                mix(kPaper, kFaintInk, 0.25));
    canvas.write({(row(band->first) + row(band->second)) / 2, plot.columns.end - 12},
                 chart.band_name, {kChartText, kInk, Align::end});
  }
  const auto series = static_cast<int>(chart.series.size());
  const int pitch = plot.columns.size() / static_cast<int>(chart.groups.size());
  const int width = std::min(pitch * 3 / 4 / series, 110);
  for (int g = 0; g < std::ssize(chart.groups); ++g) {
    const int middle = plot.columns.begin + g * pitch + pitch / 2;
    for (int s = 0; s < series; ++s) {
      draw_whiskered(canvas, panel.bars[g * series + s],
                     Interval{0, width} + (middle - width * series / 2 + s * width), scale,
                     kSeriesInks.at(s));
    }
    canvas.write({plot.rows.end + kChartLine / 2, middle},
                 shortened(chart.groups[g], kChartText, kWidestGroupName),
                 {kChartText, kInk, Align::centre});
  }
  canvas.fill({{row(0) - 1, row(0) + 1}, plot.columns}, kInk);
  canvas.write({plot.rows.begin - kChartLine / 2, plot.columns.begin}, panel.name,
               {kChartText + 2});
  canvas.write({plot.rows.begin + kPlotHeight / 2, kChartMargin + kChartText / 2}, chart.axis_name,
               {kChartText + 2, kInk, Align::centre, Direction::upwards});
}

}  // namespace

Png draw_bar_chart(const BarChart& chart) {
  int pitch = 130;
  for (const std::string& name : chart.groups)
    pitch = std::max(pitch, std::min(text_width(name, kChartText), kWidestGroupName) + 20);
  const int width = std::max(pitch * static_cast<int>(chart.groups.size()), 1000);
  const int legend = chart.series.size() > 1 ? kChartLine : 0;
  constexpr int kPanelHeight = kPlotHeight + 2 * kChartLine + 16;
  int top = Canvas::kHeadingHeight;
  Canvas canvas({top + kPanelHeight * static_cast<int>(chart.panels.size()) + legend + 8,
                 kPlotLeft + width + kChartMargin});
  canvas.heading(kChartMargin, chart.title, chart.subtitle);
  for (const BarChart::Panel& panel : chart.panels) {
    draw_bars(canvas, Window2::at({top + kChartLine, kPlotLeft}, {kPlotHeight, width}), chart,
              panel);
    top += kPanelHeight;
  }
  for (int s = 0, left = kPlotLeft; legend > 0 && s < std::ssize(chart.series); ++s) {
    canvas.fill(Window2::at({top + 4, left}, {kChartText, kChartText}), kSeriesInks.at(s));
    const int start = left + kChartText + 10;
    canvas.write({top + 4 + kChartText / 2, start},
                 shortened(chart.series[s], kChartText, kPlotLeft + width - start), {kChartText});
    left = start + text_width(chart.series[s], kChartText) + kChartLine;
  }
  return canvas.to_png();
}

}  // namespace hmax
