#include "similarity/correlation_chart.h"

#include <cmath>

#include "draw/bar_chart.h"

namespace hmax {
namespace {

std::string file_name(const std::string& path) {
  return std::filesystem::path(path).filename().string();
}

Bar bar_of(const Estimate& estimate) {
  const ConfidenceInterval ends = estimate.interval().value_or(ConfidenceInterval{NAN, NAN});
  return {estimate.value, ends.low, ends.high};
}

}  // namespace

Png draw_correlations(const CompareReport& report) {
  BarChart chart{.title = "Correlation of each model's distances",
                 .subtitle = report.settings("") + "; 95% intervals over resampled images",
                 .axis_name = "Spearman correlation",
                 .series = {"plain"},
                 .band_name = "noise ceiling"};
  if (!report.controls.empty()) {
    std::vector<std::string> names(report.controls.size());
    std::ranges::transform(report.controls, names.begin(), file_name);
    chart.series.push_back("partial, given " + join(names));
  }
  for (const ComparedModel& model : report.models) chart.groups.push_back(model.name);
  for (std::size_t file = 0; file < report.ceilings.size(); ++file) {
    const Correlations& first = report.models[0].correlations[file];
    const int matrices = first.each.back().mean_of;
    BarChart::Panel& panel = chart.panels.emplace_back();
    panel.name = text(file_name(first.file), ": ", counted(first.images, "image"),
                      matrices > 0 ? text(", mean correlation over ", matrices, " matrices") : "");
    if (const auto& ceiling = report.ceilings[file]) panel.band = {ceiling->low, ceiling->high};
    for (const ComparedModel& model : report.models) {
      const RankCorrelation& average = model.correlations[file].average;
      panel.bars.push_back(bar_of(average.plain));
      if (!report.controls.empty()) panel.bars.push_back(bar_of(average.partial));
    }
  }
  return draw_bar_chart(chart);
}

}  // namespace hmax
