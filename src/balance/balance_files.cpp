#include "balance/balance_files.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "draw/dot_plot.h"
#include "sources/list_file.h"

namespace hmax {
namespace {

std::string remark_on(const Measure& measure) {
  if (std::isnan(measure.effect)) return "too few images for a test";
  const auto rounded = [](double value) { return text(std::fixed, std::setprecision(2), value); };
  std::string remark = "effect " + rounded(measure.effect);
  if (const auto& ends = measure.interval)
    remark += text(" (", rounded(ends->low), " to ", rounded(ends->high), ')');
  return text(remark, ", p = ", std::setprecision(2), measure.chance.p_value);
}

}  // namespace

Png draw_balance(const BalanceReport& report) {
  std::vector<DotPanel> panels;
  for (const Measure& measure : report.all.measures) {
    DotPanel& panel =
        panels.emplace_back(DotPanel{measure.name, remark_on(measure), measure.differs()});
    for (std::size_t c = 0; c < report.classes.size(); ++c)
      panel.rows.push_back({report.classes[c], measure.values[c]});
    if (measure.labels) continue;
    panel.title += ": mean distance from the others";
    panel.rows.push_back({"between labels", measure.between});
  }
  const std::vector<std::int64_t>& images = report.all.images;
  return draw_dot_plots(
      text("Low-level measures of ", std::reduce(images.begin(), images.end()), " images"),
      "A dot is an image, and a stroke the mean. Effects are in standard deviations, with 95% "
      "intervals; red is p < 0.05",
      panels);
}

void write_chosen(const BalanceReport& report, const Output& output) {
  const auto write = [&](OutputFile& file) { file.write(list_of(report.chosen)); };
  output.write_with_notes(write, {{"provenance", start_record(Content::image_list)}});
}

}  // namespace hmax
