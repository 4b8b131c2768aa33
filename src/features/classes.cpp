#include "features/classes.h"

#include <algorithm>
#include <iomanip>
#include <map>
#include <numeric>

#include "core/option_names.h"
#include "core/prefer.h"
#include "sources/inputs.h"
#include "system/natural_order.h"
#include "system/number_text.h"
#include "system/unicode.h"

namespace hmax {
namespace {

std::vector<std::string> distinct_in_order(std::vector<std::string> labels) {
  std::ranges::sort(labels, natural_less);
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  return labels;
}

}  // namespace

std::vector<std::string> classes_of(const std::vector<std::string>& labels) {
  std::vector<std::string> classes = distinct_in_order(labels);
  std::erase(classes, "");
  return classes;
}

std::vector<std::string> sorted_classes(const std::set<std::string>& labels) {
  std::vector<std::string> valid(labels.size());
  std::ranges::transform(labels, valid.begin(), valid_utf8);
  return distinct_in_order(std::move(valid));
}

std::vector<int> number_labels(const std::vector<std::string>& labels,
                               const std::vector<std::string>& classes, const std::string& name) {
  std::vector<int> numbers;
  for (const std::string& label : labels) {
    const auto found = std::ranges::lower_bound(classes, label, natural_less);
    if (!label.empty() && (found == classes.end() || *found != label)) {
      throw UsageError(text(name, ": no training image has the label \"", label, '"'));
    }
    numbers.push_back(label.empty() ? kUnlabelled : static_cast<int>(found - classes.begin()));
  }
  return numbers;
}

std::string label_key(const std::string& label) {
  std::string key = normalized_name(label);
  const std::size_t last = key.find_last_not_of('0');
  if (last != std::string::npos && last > 0 && key[last] == '.' && parse_double(key))
    key.resize(last);
  return key;
}

void unify_labels(std::span<Features* const> files, const Notify& warn) {
  std::map<std::string, std::string> spellings;  // By key; the shortest that is in use.
  std::map<std::string, std::string> keys;       // By label.
  for (const Features* file : files) {
    for (const std::string& label : file->labels) {
      if (keys.contains(label)) continue;
      const std::string name = normalized_name(label);
      std::string& spelling = spellings[keys[label] = label_key(label)];
      if (!spelling.empty())
        warn(text(file->name, ": the labels \"", spelling, "\" and \"", label, "\" are one class"));
      if (spelling.empty() || name.size() < spelling.size()) spelling = name;
    }
  }
  std::map<std::string, std::string> kinds;
  for (const auto& [key, name] : spellings) {
    if (to_utf32(key).size() == 1 && !parse_double(key)) continue;  // Letters as stimuli.
    const std::optional<double> number = key.size() < 16 ? parse_double(key) : std::nullopt;
    const auto [other, added] =
        kinds.emplace(number ? text(std::setprecision(17), *number) : folded_name(key), name);
    if (added) continue;
    throw UsageError(text(files[0]->name, ": the labels \"", other->second, "\" and \"", name,
                          number ? "\" are the same number" : "\" differ only in letter case",
                          "; spell them alike if they are one class, and else rename one, in the "
                          "folders or in a table for ",
                          option_name("labels")));
  }
  for (Features* file : files) {
    for (std::string& label : file->labels) label = spellings[keys[label]];
  }
}

void check_labelled(const Features& file, const Notify& warn) {
  const std::int64_t unlabelled = std::ranges::count(file.labels, "");
  if (unlabelled == file.rows()) {
    throw UsageError(text(
        file.name,
        ": no image has a label; extract from a folder with a subfolder for each class, or from a ",
        option_name("list"), " with a label after each path, or give ",
        option_name("labels", "TABLE")));
  }
  if (unlabelled > 0)
    warn(text(file.name, ": left out ", counted(unlabelled, "image"), " with no label"));
}

std::vector<std::string> classes_in(const Features& file, const Notify& warn) {
  check_labelled(file, warn);
  std::vector<std::string> classes = classes_of(file.labels);
  if (classes.size() < 2)
    throw UsageError(text(file.name, ": it has only one class, \"", classes[0], '"'));
  return classes;
}

void refuse_splits_as_classes(const Features& file, const std::vector<std::string>& classes) {
  const std::optional<std::string> doubt = doubt_about_labels(classes);
  for (std::int64_t row = 0; doubt && row < file.rows(); ++row) {
    if (!file.labels[row].empty() &&
        file.paths[row].find(file.labels[row] + '/') != std::string::npos)
      throw UsageError(file.name + ": " + *doubt);
  }
}

TrainedLayer trained_layer(const Features& file, const std::string& wanted) {
  const Field& field = file.layer(wanted);
  const auto headed = file.headings.find(field.name);
  return {field, headed == file.headings.end() ? std::vector<std::string>() : headed->second,
          file.provenance};
}

MatchingLayer matching_layer(const TrainedLayer& trained, const std::string& file,
                             const Features& other) {
  const auto& [name, width] = trained.field;
  std::vector<Field> candidates = other.layers;
  prefer(candidates, [&](const Field& field) { return field.name == trained.field.name; });
  if (!other.is_ours())
    prefer(candidates, [&](const Field& field) { return field.width == trained.field.width; });
  const TrainedLayer found =
      trained_layer(other, candidates.size() == 1 ? candidates[0].name : name);
  if (found.field.width != width) {
    throw UsageError(text(other.name, ": it has ", found.field.width, " features an image, but ",
                          file, " has ", width));
  }
  if (trained.provenance.content() == Content::features && other.is_ours()) {
    const Recipe wanted = feature_record(trained.provenance, file).recipe.only(name);
    if (const auto difference =
            other.intact_record().recipe.only(found.field.name).difference(wanted))
      throw UsageError(text(other.name, ": unlike ", file, ", it was made with ", *difference));
  }
  MatchingLayer matching{found.field, std::vector<std::int32_t>(width)};
  std::iota(matching.columns.begin(), matching.columns.end(), 0);
  if (found.headings.empty()) return matching;
  std::multimap<std::string, std::int32_t> places;
  for (const std::int32_t column : matching.columns)
    places.emplace(folded_name(found.headings[column]), column);
  for (std::size_t column = 0; column < trained.headings.size(); ++column) {
    const std::string heading = folded_name(trained.headings[column]);
    const auto place = places.lower_bound(heading);
    if (place == places.end() || place->first != heading) {
      throw UsageError(text(other.name, ": unlike ", file, ", it has no column ",
                            excerpt(trained.headings[column])));
    }
    matching.columns.at(column) = places.extract(place).mapped();
  }
  return matching;
}

}  // namespace hmax
