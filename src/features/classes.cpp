#include "features/classes.h"

#include <algorithm>
#include <map>

#include "core/option_names.h"
#include "system/natural_order.h"
#include "system/unicode.h"

namespace hmax {

std::vector<std::string> classes_of(const std::vector<std::string>& labels) {
  std::vector<std::string> classes = labels;
  std::erase(classes, "");
  std::ranges::sort(classes, natural_less);
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  return classes;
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

void unify_labels(Features& file, const Notify& warn) {
  std::map<std::string, std::string> spellings;
  for (std::string& label : file.labels) {
    const auto [known, added] = spellings.try_emplace(label);
    if (added) known->second = normalized_name(label);
    label = known->second;
  }
  std::map<std::string, std::string> by_letters;
  for (const auto& [given, name] : spellings) {
    const auto [other, added] = by_letters.emplace(folded_name(name), given);
    if (added || name.empty()) continue;
    const bool same = spellings.at(other->second) == name;
    if (!same && name.size() == 1) continue;  // Letters to be told apart.
    warn(text(file.name, ": the labels \"", other->second, "\" and \"", given, "\" ",
              same ? "differ only in blanks or in how accents are stored, and are one class"
                   : "differ only in letter case, and are two classes"));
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

const Field& matching_layer(const Field& trained, const std::string& file,
                            const Provenance& provenance, const Features& other) {
  const Field& layer = other.layer(other.layers.size() == 1 ? "" : trained.name);
  if (layer.width != trained.width) {
    throw UsageError(text(other.name, ": it has ", layer.width, " features an image, but ", file,
                          " has ", trained.width));
  }
  if (provenance.content() == Content::features && other.is_ours()) {
    const Recipe wanted = feature_record(provenance, file).recipe.only(trained.name);
    if (const auto difference = other.intact_record().recipe.only(layer.name).difference(wanted)) {
      throw UsageError(text(other.name, ": unlike ", file, ", it was made with ", *difference));
    }
  }
  return layer;
}

}  // namespace hmax
