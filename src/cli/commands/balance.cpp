#include "balance/balance.h"

#include <nlohmann/json.hpp>

#include "cli/columns.h"
#include "cli/shared_options.h"

namespace hmax::cli {
namespace {

template <class Test>
std::vector<std::string> measures_where(const Balance& balance, Test test) {
  std::vector<std::string> names;
  for (const Measure& measure : balance.measures) {
    if ((measure.*test)()) names.push_back(measure.name);
  }
  return names;
}

/// A row for each label, where they are too many to stand beside the effects.
std::string table_of_means(const Balance& balance, const std::vector<std::string>& classes) {
  std::vector<Cells> rows{{"label", "images"}};
  for (const Measure& measure : balance.measures) rows[0].push_back(measure.name);
  for (int c = 0; c < std::ssize(classes); ++c) {
    Cells& row = rows.emplace_back(Cells{classes[c], text(balance.images[c])});
    for (const Measure& measure : balance.measures) row.push_back(fixed(measure.mean(c), 4));
  }
  return in_columns(rows) + '\n';
}

std::string table_of(const Balance& balance, const std::vector<std::string>& classes) {
  const int shown = classes.size() == 2 ? 2 : 0;
  std::vector<Cells> rows{{"measure"}};
  for (int c = 0; c < shown; ++c) rows[0].push_back(text(classes[c], " (", balance.images[c], ')'));
  rows[0].insert(rows[0].end(), {"effect", "95% interval", "p"});
  if (classes.size() > 2) rows[0].emplace_back("furthest apart");
  for (const Measure& measure : balance.measures) {
    Cells& row = rows.emplace_back(Cells{measure.name});
    for (int c = 0; c < shown; ++c) row.push_back(fixed(measure.mean(c), 4));
    row.insert(row.end(), {fixed(measure.effect, 2), fixed(measure.interval, 2),
                           fixed(measure.chance.p_value, 4)});
    if (const auto& pair = measure.labels; pair && classes.size() > 2 && measure.effect != 0)
      row.push_back(classes[pair->first] + " - " + classes[pair->second]);
  }
  return (shown > 0 ? "" : table_of_means(balance, classes)) + in_columns(rows);
}

std::string verdict_on(const Balance& balance) {
  const std::vector<std::string> differing = measures_where(balance, &Measure::differs);
  if (!differing.empty()) return "The labels differ (p < 0.05) in " + join(differing) + ".\n";
  if (const PermutationTest& test = balance.measures[0].chance;
      test.permutations + (test.exact ? 0 : 1) <= 20)
    return "The images or permutations are too few for any p < 0.05; go by the effects.\n";
  double widest = 0;
  for (const Measure& measure : balance.measures) {
    if (const auto& ends = measure.interval)
      widest = std::max({widest, measure.labels ? -ends->low : 0, ends->high});
  }
  return text("No measure differs at p < 0.05. The intervals allow effects of up to ",
              fixed(widest, 2), ".\n");
}

Json json_of(const Balance& balance, const std::vector<std::string>& classes) {
  Json json;
  for (int c = 0; c < std::ssize(classes); ++c) json["images"][classes[c]] = balance.images[c];
  for (const Measure& measure : balance.measures) {
    Json& own = json["measures"][measure.name];
    for (int c = 0; c < std::ssize(classes); ++c) own["means"][classes[c]] = measure.mean(c);
    const auto& ends = measure.interval;
    own.update({{"effect", measure.effect},
                {"interval", ends ? Json{ends->low, ends->high} : Json()},
                {"p_value", measure.chance.p_value},
                {"permutations", measure.chance.permutations},
                {"exact", measure.chance.exact}});
    if (const auto& pair = measure.labels)
      own["labels"] = Json::array({classes[pair->first], classes[pair->second]});
  }
  json["differing"] = measures_where(balance, &Measure::differs);
  return json;
}

class BalanceCommand : public Command {
 public:
  About about() const override {
    return {"balance", "Test whether sets of stimuli differ in low-level measures, or match them",
            "hmax balance faces houses -o balance.png\n"
            "hmax balance stimuli --labels stimuli.csv --label-column category\n"
            "hmax balance faces houses --choose 40 -o chosen.txt"};
  }

  void declare(Options& options) override {
    add_input_options(options, request_.inputs);
    add_output_options(options, request_.output, {FileFormat::png},
                       ", a picture of the distributions; with --choose, a .txt that --list takes");
    options.number("--choose", "N", request_.choose,
                   "Pick N images of each label that are as alike as can be on all measures", 2);
    options.list("--layers", "STAGE,...", request_.layers,
                 "The model's stages to test. Default: c1 and c2, or else the last");
    options.number("--permutations", "N", request_.permutations,
                   text("Of the labels. Default: ", kDefaultPermutations, ", or ",
                        kFewerPermutations, " for over ", kManyImages, " images"),
                   1, 100'000'000);
    add_seed_option(options, request_.seed, "permutations and the choice");
    options.flag("--json", json_, "Print all figures as JSON");
    add_label_options(options, request_.labels);
    add_model_options(options, model_);
    add_image_options(options, model_.settings);
    add_device_options(options, request_.device);
  }

  Exit run(Console& console) override {
    const BalanceReport report =
        balance(load(model_), request_, console, [&](const auto& found) { show(found, console); });
    const std::string& path = request_.output.path;
    return console.finish(path.empty() ? "" : "wrote " + path, report.refused, path);
  }

 private:
  void show(const BalanceReport& report, Console& console) const {
    const std::optional<Balance>& matched = report.matched;
    const auto unmatched = measures_where(matched.value_or(Balance()), &Measure::is_unmatched);
    if (!report.averaged_layers.empty()) {
      console.note(text("the images differ in shape, so ", join(report.averaged_layers),
                        " is averaged over ", Extent2{kBalanceGrid, kBalanceGrid}, " cells"));
    }
    if (!unmatched.empty()) {
      console.warn(text("the chosen sets still differ in ", join(unmatched),
                        "; choose fewer, or from larger pools"));
    }
    if (!json_) {
      if (matched) print("All images:\n");
      print(table_of(report.all, report.classes));
      if (!matched) return print(verdict_on(report.all));
      print("The chosen images:\n" + table_of(*matched, report.classes));
      return print(unmatched.empty()
                       ? verdict_on(*matched)
                       : "The chosen sets still differ in " + join(unmatched) + ".\n");
    }
    Json json = start_record(Content::balance);
    json.update(json_of(matched.value_or(report.all), report.classes));
    if (matched)
      json.update({{"differing", unmatched}, {"before", json_of(report.all, report.classes)}});
    json.update({{"model", model_.name},
                 {"averaged_layers", report.averaged_layers},
                 {"seed", request_.seed},
                 {"warnings", console.warned()}});
    print_json(json);
  }

  ModelSpec model_;
  BalanceRequest request_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> balance_command() {
  return std::make_unique<BalanceCommand>();
}

}  // namespace hmax::cli
