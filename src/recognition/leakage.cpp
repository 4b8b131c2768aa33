#include "recognition/leakage.h"

#include <map>
#include <set>
#include <unordered_set>

#include "core/message.h"
#include "core/option_names.h"
#include "features/kin.h"
#include "model_files/filter_record.h"
#include "sources/containers/stack.h"
#include "sources/memory_images.h"
#include "tables/name_matching.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

/// The images behind a layer of a feature file.
class ImagesBehind {
 public:
  explicit ImagesBehind(const Examples& examples) : record_(examples.source.record) {
    const Features& file = examples.source;
    if (record_) banks_ = record_->recipe.model.needed_for(examples.layer).banks;
    if (!record_ || record_->in_memory) return;  // The paths may be mere row numbers.
    for (std::int64_t row = 0; row < file.rows(); ++row) {
      const std::string clip = clip_of(file, row);
      rows.push_back(
          resolve(clip.empty() ? with_dataset(file.paths[row], record_->stack.dataset) : clip));
    }
  }

  /// Those that any of its filter banks was learned from, and the files that hold them.
  std::set<std::string> learned_from() const {
    std::set<std::string> images;
    for (const BankRecord& bank : banks_) {
      const auto learned = learned_record(bank.provenance);
      const bool lists_all = learned && !learned->images.empty();
      for (const std::string& path :
           lists_all ? learned->images
                     : std::vector<std::string>(bank.sources.begin(), bank.sources.end())) {
        images.insert(resolve(path));
        if (number_mark(path) < path.size())
          images.insert(resolve(path.substr(0, number_mark(path))));
      }
    }
    return images;
  }

  /// Whether the images, and some that a bank was learned from, have no names to compare.
  bool are_all_arrays() const {
    return record_ && record_->in_memory && std::ranges::any_of(banks_, [](const BankRecord& bank) {
             return !bank.sources.empty() && bank.sources.begin()->starts_with(kArrayPrefix);
           });
  }

  std::vector<std::string> rows;  ///< Of a frame, its clip. Empty if they are unknown.

 private:
  std::string resolve(const std::string& path) const {
    const fs::path whole = fs::path(record_->directory) / path;
    std::error_code error;
    const fs::path real = fs::weakly_canonical(whole, error);
    return portable_name(error ? whole.lexically_normal() : real);
  }

  const std::optional<FeatureRecord>& record_;
  std::vector<BankRecord> banks_;  ///< Those that the layer needs.
};

std::vector<std::string_view> signatures_of(const Examples& features) {
  std::vector<std::string_view> rows;
  for (std::span rest(features.values); !rest.empty(); rest = rest.subspan(features.width))
    rows.push_back(signature_of(rest.first(features.width)));
  return rows;
}

}  // namespace

std::vector<std::string> remove_leaks(const Examples& train, const Examples& test,
                                      const std::vector<std::string>& classes,
                                      std::vector<Split>& splits) {
  const ImagesBehind tested(test);
  const ImagesBehind trained = &train.source == &test.source ? tested : ImagesBehind(train);
  const bool are_known = !tested.rows.empty();
  const std::set<std::string> learned = are_known ? tested.learned_from() : std::set<std::string>();
  const std::vector<std::string_view> train_values = signatures_of(train);
  const std::vector<std::string_view> test_values = signatures_of(test);

  std::map<std::string, std::set<std::int64_t>> removed;  // By the reason.
  for (Split& split : splits) {
    std::set<std::pair<std::string_view, int>> seen;  // With the label.
    std::unordered_set<std::string_view> seen_values;
    for (const std::int64_t row : split.train) {
      if (!trained.rows.empty()) seen.emplace(trained.rows[row], train.labels[row]);
      if (!train_values[row].empty()) seen_values.insert(train_values[row]);
    }
    const auto reason_for = [&](std::int64_t row) -> const char* {
      if (are_known && seen.contains({tested.rows[row], test.labels[row]}))
        return "the classifier was trained on them, or on their clips";
      if (seen_values.contains(test_values[row])) return "they are copies of training images";
      const bool is_learned = are_known && learned.contains(tested.rows[row]);
      return is_learned ? "the dictionary was learned from them" : nullptr;
    };
    std::map<int, const char*> emptied;
    for (const std::int64_t row : split.test) emptied.emplace(test.labels[row], reason_for(row));
    std::erase_if(split.test, [&](std::int64_t row) {
      const char* reason = reason_for(row);
      if (reason != nullptr) removed[reason].insert(row);
      return reason != nullptr;
    });
    for (const std::int64_t row : split.test) emptied.erase(test.labels[row]);
    if (emptied.empty()) continue;
    throw UsageError(
        text(test.source.name, ": none of the images of \"", classes[emptied.begin()->first],
             "\" is a fair test, as ", emptied.begin()->second,
             "; learn and train on some images, and give others as ", option_name("test")));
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
  for (const auto& [reason, rows] : removed) {
    warnings.push_back(text("left ", counted(std::ssize(rows), "image"),
                            " out of the test, such as ", test.source.paths[*rows.begin()], ": ",
                            reason));
  }
  return warnings;
}

bool are_independent(const Examples& rows) {
  const Features& file = rows.source;
  const ImagesBehind images(rows);
  const std::set<std::string> learned =
      images.rows.empty() ? std::set<std::string>() : images.learned_from();
  for (std::int64_t row = 0; row < file.rows(); ++row) {
    if (!clip_of(file, row).empty() || (!learned.empty() && learned.contains(images.rows[row])))
      return false;
  }
  std::unordered_set<std::string_view> seen;
  return !images.are_all_arrays() &&
         std::ranges::all_of(signatures_of(rows), [&](std::string_view row) {
           return row.empty() || seen.insert(row).second;
         });
}

}  // namespace hmax
