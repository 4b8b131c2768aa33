#include "recognition/leakage.h"

#include <map>
#include <set>
#include <unordered_map>

#include "core/message.h"
#include "core/option_names.h"
#include "model_files/filter_record.h"
#include "sources/containers/stack.h"
#include "sources/memory_images.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

/// The images behind a feature file.
class ImagesBehind {
 public:
  explicit ImagesBehind(const Features& file) : record_(file.record) {
    if (!record_ || record_->in_memory) return;  // The paths may be mere row numbers.
    for (const std::string& path : file.paths)
      rows.push_back(resolve(with_dataset(path, record_->stack.dataset)));
  }

  /// Those that any of its filter banks was learned from.
  std::set<std::string> learned_from() const {
    std::set<std::string> images;
    for (const BankRecord& bank : record_->recipe.model.banks) {
      const auto learned = learned_record(bank.provenance);
      const bool lists_all = learned && !learned->images.empty();
      for (const std::string& path :
           lists_all ? learned->images
                     : std::vector<std::string>(bank.sources.begin(), bank.sources.end()))
        images.insert(resolve(path));
    }
    return images;
  }

  /// Whether the images, and some that a bank was learned from, have no names to compare.
  bool are_all_arrays() const {
    return record_ && record_->in_memory &&
           std::ranges::any_of(record_->recipe.model.banks, [](const BankRecord& bank) {
             return !bank.sources.empty() && bank.sources.begin()->starts_with(kArrayPrefix);
           });
  }

  std::vector<std::string> rows;  ///< Empty if they are unknown.

 private:
  std::string resolve(const std::string& path) const {
    const fs::path whole = fs::path(record_->directory) / path;
    std::error_code error;
    const fs::path real = fs::weakly_canonical(whole, error);
    return error ? whole.lexically_normal() : real;
  }

  const std::optional<FeatureRecord>& record_;
};

std::vector<std::string_view> rows_as_bytes(const Examples& features) {
  std::vector<std::string_view> rows;
  for (std::span rest(features.values); !rest.empty(); rest = rest.subspan(features.width))
    rows.push_back(characters_of(std::as_bytes(rest.first(features.width))));
  return rows;
}

}  // namespace

std::vector<std::string> find_leaks(const Examples& train, const Examples& test,
                                    const std::vector<Split>& splits) {
  const ImagesBehind tested(test.source);
  const ImagesBehind trained = &train.source == &test.source ? tested : ImagesBehind(train.source);
  const std::set<std::string> learned =
      tested.rows.empty() ? std::set<std::string>() : tested.learned_from();
  const std::vector<std::string_view> train_values = rows_as_bytes(train);
  const std::vector<std::string_view> test_values = rows_as_bytes(test);

  std::set<std::string> in_dictionary;
  std::set<std::string> in_training;
  std::map<std::string, std::string> copies;  // With their originals.
  for (const Split& split : splits) {
    std::set<std::string_view> seen;
    std::unordered_map<std::string_view, std::int64_t> seen_values;
    for (const std::int64_t row : split.train) {
      if (!trained.rows.empty()) seen.insert(trained.rows[row]);
      seen_values.emplace(train_values[row], row);
    }
    for (const std::int64_t row : split.test) {
      const std::string& path = test.source.paths[row];
      if (!tested.rows.empty() && learned.contains(tested.rows[row])) in_dictionary.insert(path);
      if (!tested.rows.empty() && seen.contains(tested.rows[row])) {
        in_training.insert(path);
      } else if (const auto same = seen_values.find(test_values[row]); same != seen_values.end()) {
        copies.emplace(path, train.source.paths[same->second]);
      }
    }
  }

  std::vector<std::string> warnings;
  if (test.source.is_ours() && !test.source.record)
    warnings.push_back(test.source.name +
                       ": its provenance is damaged, so its images cannot be traced");
  if (tested.are_all_arrays()) {
    warnings.emplace_back(
        "the dictionary was learned from arrays, so it cannot be checked that the test images were "
        "not among them");
  }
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
  if (!copies.empty()) {
    warnings.push_back(text(
        counted(std::ssize(copies), "test image"), copies.size() == 1 ? " has" : " have",
        " exactly the features of a training image, as ", copies.begin()->first, " has those of ",
        copies.begin()->second, "; if they are copies, the score is too high"));
  }
  return warnings;
}

}  // namespace hmax
