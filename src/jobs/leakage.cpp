#include "jobs/leakage.h"

#include <nlohmann/json.hpp>
#include <set>

#include "core/message.h"
#include "formats/provenance_json.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

/// The images behind a feature file.
class Sources {
 public:
  explicit Sources(const FeatureFile& file) : provenance_(parse_provenance(file.provenance)) {
    const Json& directory = member(member(provenance_, "inputs"), "directory");
    if (!directory.is_string()) return;  // The paths may be mere row numbers.
    directory_ = directory.get<std::string>();
    for (const std::string& path : file.paths) rows.push_back(resolve(path));
  }

  /// Those that any of its filter banks was learned from.
  std::set<std::string> learned_from() const {
    std::set<std::string> images;
    for (const Json& bank : member(provenance_, "filters")) {
      const Json& all = member(member(bank, "provenance"), "images");
      for (const Json& path : all.is_array() ? all : member(bank, "sources")) {
        if (path.is_string()) images.insert(resolve(path.get<std::string>()));
      }
    }
    return images;
  }

  std::vector<std::string> rows;  ///< Empty if they are unknown.

 private:
  std::string resolve(const std::string& path) const {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(directory_ / path, error);
    return error ? (directory_ / path).lexically_normal() : real;
  }

  Json provenance_;
  fs::path directory_;
};

}  // namespace

std::vector<std::string> find_leaks(const FeatureFile& train, const FeatureFile& test,
                                    const std::vector<Split>& splits) {
  const Sources tested(test);
  const Sources trained = &train == &test ? tested : Sources(train);
  if (tested.rows.empty()) return {};

  const std::set<std::string> learned = tested.learned_from();
  std::set<std::string> in_dictionary;
  std::set<std::string> in_training;
  for (const Split& split : splits) {
    std::set<std::string_view> seen;
    if (!trained.rows.empty()) {
      for (const std::int64_t row : split.train) seen.insert(trained.rows[row]);
    }
    for (const std::int64_t row : split.test) {
      if (learned.contains(tested.rows[row])) in_dictionary.insert(test.paths[row]);
      if (seen.contains(tested.rows[row])) in_training.insert(test.paths[row]);
    }
  }

  std::vector<std::string> warnings;
  if (!in_dictionary.empty()) {
    warnings.push_back(text("the dictionary was learned from ", in_dictionary.size(),
                            " of the test images, such as ", *in_dictionary.begin(),
                            ", so the score may be too high; learn it from training images only, "
                            "and give the others as --test"));
  }
  if (!in_training.empty()) {
    warnings.push_back(text("the classifier was trained on ", in_training.size(),
                            " of the test images, such as ", *in_training.begin(),
                            ", so the score is too high"));
  }
  return warnings;
}

}  // namespace hmax
