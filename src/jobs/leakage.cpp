#include "jobs/leakage.h"

#include <set>

#include "core/message.h"
#include "core/option_names.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

/// The images behind a feature file.
class ImagesBehind {
 public:
  explicit ImagesBehind(const FeatureFile& file)
      : record_(file.provenance.record<FeatureRecord>()) {
    if (record_ == nullptr) return;  // The paths may be mere row numbers.
    for (const std::string& path : file.paths) rows.push_back(resolve(path));
  }

  /// Those that any of its filter banks was learned from.
  std::set<std::string> learned_from() const {
    std::set<std::string> images;
    for (const BankRecord& bank : record_->recipe.banks) {
      const Provenance provenance(bank.provenance);
      const auto* learned = provenance.record<FilterRecord>();
      const bool lists_all = learned != nullptr && !learned->images.empty();
      for (const std::string& path :
           lists_all ? learned->images
                     : std::vector<std::string>(bank.sources.begin(), bank.sources.end()))
        images.insert(resolve(path));
    }
    return images;
  }

  std::vector<std::string> rows;  ///< Empty if they are unknown.

 private:
  std::string resolve(const std::string& path) const {
    const fs::path whole = fs::path(record_->directory) / path;
    std::error_code error;
    const fs::path real = fs::weakly_canonical(whole, error);
    return error ? whole.lexically_normal() : real;
  }

  const FeatureRecord* record_;
};

}  // namespace

std::vector<std::string> find_leaks(const FeatureFile& train, const FeatureFile& test,
                                    const std::vector<Split>& splits) {
  const ImagesBehind tested(test);
  const ImagesBehind trained = &train == &test ? tested : ImagesBehind(train);
  if (tested.rows.empty() && test.provenance.content() == Content::features)
    return {test.name + ": its provenance is damaged, so leaks from training cannot be looked for"};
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
                            "and give the others as ",
                            option_name("test")));
  }
  if (!in_training.empty()) {
    warnings.push_back(text("the classifier was trained on ", in_training.size(),
                            " of the test images, such as ", *in_training.begin(),
                            ", so the score is too high"));
  }
  return warnings;
}

}  // namespace hmax
