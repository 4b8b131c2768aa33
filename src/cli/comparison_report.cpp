#include "cli/comparison_report.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/columns.h"

namespace hmax::cli {
namespace {

const char* pairing_of(const Correlations& all) {
  return all.paired_by == MatchBy::names ? "paired by name" : "paired by position";
}

std::string line_of(const Correlations& all, const Correlation& one, const std::string& settings) {
  const bool is_defined = !std::isnan(one.plain.value);
  std::string line = text("Spearman correlation: ", is_defined ? fixed(one.plain.value, 6) : "nan",
                          " (", one.pairs, " pairs; ", settings, ") with ", all.file);
  if (!one.matrix.empty()) line += ": " + one.matrix;
  if (one.mean_of > 0) line += text(": the mean of its ", one.mean_of, " matrices");
  line += text("; ", pairing_of(all));
  if (const auto interval = one.plain.interval()) {
    line += "; 95% interval " + fixed(interval, 3);
  } else if (!one.plain.resampled.empty() && is_defined) {
    line += "; no interval, as most resamples have too few different values";
  }
  if (one.missing_pairs > 0)
    line += text("; ", counted(one.missing_pairs, "missing pair"), " left out");
  if (!is_defined) line += "; undefined, as its values are too few or all equal";
  std::ranges::replace(line, '\n', ' ');
  return line + '\n';
}

/// Of all models with one file.
std::string table_of(const CompareReport& report, std::size_t file, bool has_intervals) {
  const Correlations& first = report.models[0].correlations[file];
  const int matrices = first.each.back().mean_of;
  std::vector<Cells> rows{{"model"}};
  const auto add_column = [&](const char* heading, auto cell) {
    rows.resize(report.models.size() + 1);
    rows[0].emplace_back(heading);
    for (std::size_t m = 0; m < report.models.size(); ++m)
      rows[m + 1].push_back(cell(report.models[m].correlations[file]));
  };
  const auto add_estimate = [&](const char* heading, Estimate RankCorrelation::*part) {
    add_column(heading,
               [&](const Correlations& own) { return fixed((own.average.*part).value, 3); });
    if (has_intervals)
      add_column("95% interval",
                 [&](const Correlations& own) { return fixed((own.average.*part).interval(), 3); });
  };
  for (const ComparedModel& model : report.models) rows.push_back({model.name});
  add_estimate("Spearman", &RankCorrelation::plain);
  if (!report.controls.empty()) add_estimate("partial", &RankCorrelation::partial);
  if (matrices > 0)
    add_column("with the mean matrix",
               [](const Correlations& own) { return fixed(own.each.back().plain.value, 3); });
  add_column("pairs", [](const Correlations& own) { return text(own.each.back().pairs); });

  const std::string& only = first.each.back().matrix;
  std::string lines =
      text(matrices > 0 ? text("Mean correlation with the ", matrices, " matrices of ")
                        : "Correlation with ",
           first.file, only.empty() ? "" : ": ", only, " (", counted(first.images, "image"), ", ",
           pairing_of(first), "; ", report.settings(""), ")\n", in_columns(rows));
  if (report.ceilings[file]) lines += "Noise ceiling: " + fixed(report.ceilings[file], 3) + '\n';
  return lines;
}

std::string lines_of(const LabelTest& test, const std::vector<std::string>& classes,
                     const std::string& settings) {
  constexpr std::size_t kMostListed = 20;
  std::string lines =
      text("Mean distance within labels: ", test.within,
           "\nMean distance between labels: ", test.between,
           "\nDifference: ", test.between - test.within, ", p = ", std::setprecision(4),
           test.chance.p_value, " (one-sided; ", test.chance.exact ? "all " : "",
           test.chance.permutations, " permutations; ", settings, ")\n");
  if (classes.size() > kMostListed) return lines;
  for (std::size_t c = 0; c < classes.size(); ++c) {
    const std::optional<double> within = test.class_within[c];
    lines += text("  ", classes[c], ": ", counted(test.class_images[c], "image"),
                  test.class_sizes[c] < test.class_images[c]
                      ? text(" (", test.class_sizes[c], " with each clip or set of copies as one)")
                      : "",
                  within ? text(", ", *within, " within") : "", '\n');
  }
  return lines;
}

Json to_json(const LabelTest& test, const std::vector<std::string>& classes) {
  Json labels = Json::array();
  for (std::size_t c = 0; c < classes.size(); ++c) {
    const std::optional<double> within = test.class_within[c];
    labels.push_back({{"label", classes[c]},
                      {"images", test.class_images[c]},
                      {"independent_images", test.class_sizes[c]},
                      {"within", within ? Json(*within) : Json()}});
  }
  return {{"within", test.within},
          {"between", test.between},
          {"difference", test.between - test.within},
          {"p_value", test.chance.p_value},
          {"permutations", test.chance.permutations},
          {"exact", test.chance.exact},
          {"labels", labels}};
}

Json json_of(const std::optional<ConfidenceInterval>& interval) {
  return interval ? Json{interval->low, interval->high} : Json();
}

/// A NaN is written as null.
Json entry_of(const ComparedModel& model, std::size_t file, const RankCorrelation& one,
              const CompareReport& report, const CompareRequest& request) {
  const Correlations& all = model.correlations[file];
  Json json{{"model", model.name},
            {"features", model.images->name},
            {"layer", model.layer},
            {"file", all.file},
            {"spearman", one.plain.value}};
  if (request.resamples() > 0) json["interval"] = json_of(one.plain.interval());
  if (!request.partial.empty()) {
    json["partial"] = one.partial.value;
    if (request.resamples() > 0) json["partial_interval"] = json_of(one.partial.interval());
  }
  if (request.noise_ceiling) json["noise_ceiling"] = json_of(report.ceilings[file]);
  json.update(
      {{"paired_by", kMatchNames[static_cast<int>(all.paired_by)]}, {"images", all.images}});
  return json;
}

}  // namespace

std::string text_of(const CompareReport& report, const CompareRequest& request) {
  std::string lines;
  for (std::size_t file = 0; file < request.against.size(); ++file) {
    const ComparedModel& first = report.models.front();
    if (request.is_table()) {
      lines += table_of(report, file, request.resamples() > 0);
      continue;
    }
    for (const Correlation& one : first.correlations[file].each)
      lines += line_of(first.correlations[file], one, report.settings(first.layer));
  }
  if (!report.controls.empty())
    lines += text("Partial: with ", join(report.controls), " regressed out\n");
  for (const ComparedModel& model : report.models) {
    if (model.label_test)
      lines += lines_of(*model.label_test, model.classes,
                        report.settings(request.has_several_models() ? model.name : model.layer));
  }
  return lines;
}

Json json_of(const CompareReport& report, const CompareRequest& request,
             const std::vector<std::string>& warnings) {
  Json models = Json::array();
  Json correlations = Json::array();
  Json averages = Json::array();
  for (const ComparedModel& model : report.models) {
    models.push_back({{"features", model.images->name},
                      {"layer", model.layer},
                      {"images", model.images->rows()}});
    if (model.label_test) models.back()["by_label"] = to_json(*model.label_test, model.classes);
    for (std::size_t file = 0; file < model.correlations.size(); ++file) {
      for (const Correlation& one : model.correlations[file].each) {
        correlations.push_back(entry_of(model, file, one, report, request));
        correlations.back().update({{"matrix", one.matrix.empty() ? Json() : Json(one.matrix)},
                                    {"mean_of", one.mean_of == 0 ? Json() : Json(one.mean_of)},
                                    {"pairs", one.pairs},
                                    {"missing_pairs", one.missing_pairs}});
      }
      averages.push_back(entry_of(model, file, model.correlations[file].average, report, request));
    }
  }
  Json json = start_record(Content::comparison);
  json.update(request.has_several_models() ? Json{{"models", models}} : models[0]);
  json.update({{"metric", report.metric},
               {"normalize", report.normalize},
               {"warnings", warnings},
               {"correlations", correlations}});
  if (request.is_table()) json["averages"] = averages;
  if (!report.references.empty()) json["references"] = report.references;
  if (!report.controls.empty()) json["controls"] = report.controls;
  for (const auto& ceiling : report.ceilings) {
    if (ceiling && !json.contains("noise_ceiling")) json["noise_ceiling"] = json_of(ceiling);
  }
  if (request.resamples() > 0) json["bootstrap"] = request.resamples();
  if (request.resamples() > 0 || request.by_label) json["seed"] = request.seed;
  return json;
}

}  // namespace hmax::cli
