#include "extraction/file_extraction.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/option_names.h"
#include "extraction/earlier_rows.h"
#include "store/refusals.h"
#include "system/unicode.h"

namespace hmax {

/// The rows of the images that have not been refused, as the journal has or will have them.
class FileExtraction::SavedRows final : public Features {
 public:
  explicit SavedRows(const FileExtraction& run) : run_(run) {
    const ImageSource& images = run.images_;
    layers = run.record_.recipe.fields();
    provenance = Provenance(to_text(run.record_));
    if (images.has_times()) times.emplace();
    for (std::int64_t i = run.first_; i < run.first_ + std::ssize(run.rows_); ++i) {
      if (std::ranges::binary_search(run.record_.refused, i, {}, &Refusal::index)) continue;
      chosen_.push_back(&run.rows_[i - run.first_]);
      paths.push_back(images.name(i));
      labels.push_back(images.label(i));
      if (times) times->push_back(images.time(i).value_or(NAN));
    }
    for (std::int64_t i = 0; run.output_.format() == FileFormat::libsvm && i < images.count(); ++i)
      other_labels.insert(images.label(i));
  }

  Read start_reading() const override {
    return [this, reader = Journal::Reader(run_.journal_)](std::int64_t row, std::int64_t column,
                                                           std::span<float> values) mutable {
      reader.read(chosen_[row]->record, chosen_[row]->fingerprint, column, values);
    };
  }

 private:
  const FileExtraction& run_;
  std::vector<const Row*> chosen_;
};

FileExtraction::FileExtraction(Extraction& extraction, ImageSource& images, Output output,
                               Shard shard, Journal::Access access, const Observer& observer)
    : extraction_(extraction),
      record_(extraction.record),
      images_(images),
      output_(std::move(output)),
      journal_(output_.path(), access),
      first_(shard.begin(images.count())),
      rows_(shard.end(images.count()) - first_) {
  record_.shard = shard;
  extraction.admit(images);
  extraction.list([&](std::int64_t i) { return images.name(i); },
                  [&](std::int64_t i) { return images.label(i); });
  check_format(output_, record_.recipe, images.has_times());
  require_usable_images(access == Journal::Access::write ? &output_ : nullptr);
  finished_ = find_finished(output_, record_);
  if (finished_ || journal_.records() > 0) take_fingerprints(observer);
  if (finished_) adopt_output(observer);
  adopt_journal(observer);
  expected_ = std::make_unique<SavedRows>(*this);
  make_forecast();
}

std::vector<std::int64_t> FileExtraction::rows_at(std::int64_t place) const {
  std::vector<std::int64_t> chosen;
  for (std::int64_t i = 0; i < std::ssize(rows_); ++i) {
    if (rows_[i].record == place) chosen.push_back(i);
  }
  return chosen;
}

bool FileExtraction::can_read_any() const {
  for (std::int64_t i = 0; i < std::ssize(rows_); ++i) {
    if (images_.fingerprint(first_ + i) != Hash{}) return true;
  }
  return rows_.empty();
}

/// Before anything that is stored is judged: in an outage of the storage, all would seem changed.
void FileExtraction::require_usable_images(const Output* listed_beside) {
  if (rows_.empty() || (total_width(record_.recipe.fields()) > 0 && can_read_any())) return;
  for (std::int64_t index = first_; index < first_ + std::ssize(rows_); ++index) {
    try {
      extraction_.engine.plan(images_.extent(index));
    } catch (const ImageError& error) {
      record_.refused.push_back({index, images_.name(index), error.what()});
    }
  }
  require_usable_image(0, record_.refused, listed_beside);
}

void FileExtraction::take_fingerprints(const Observer& observer) {
  extraction_.engine.with_threads([&] {
    tbb::parallel_for(std::int64_t{0}, std::int64_t{std::ssize(rows_)}, [&](std::int64_t i) {
      observer.stop_if_cancelled();
      rows_[i].fingerprint = images_.fingerprint(first_ + i);
    });
  });
  unreadable_ = std::ranges::count(rows_, Hash{}, &Row::fingerprint);
}

void FileExtraction::adopt_output(const Observer& observer) {
  const FeatureRecord& finished = *finished_->record;
  for (Row& row : rows_) row.record = kInOutput;
  for (const Refusal& refusal : finished.refused) rows_[refusal.index - first_].record = kMissing;
  for (const std::int64_t i : rows_at(kInOutput)) {
    if (rows_[i].fingerprint == Hash{}) {
      throw Error(text(output_.path().string(), " is left as it is: it cannot be checked while ",
                       images_.name(first_ + i),
                       " cannot be read. If that image is gone for good, ", option_name("force"),
                       " replaces it"));
    }
    record_.content_hash ^= row_hash(first_ + i, rows_[i].fingerprint);
  }
  if (record_.content_hash != finished.content_hash)
    output_.refuse("was made from image files that have changed since");
  for (std::int64_t row = 0; const std::int64_t index : finished.row_indices()) {
    if (valid_utf8(finished_->labels[row++]) != valid_utf8(images_.label(index)))
      output_.refuse("has had its labels edited");
  }
  if (!finished.values_hash) {
    if (const auto image = find_wrong_row(*finished_, extraction_.engine, images_, observer))
      output_.refuse("is from an earlier hmax, and its row for " + *image + " is wrong");
  }
  record_.values_hash = finished.values_hash ? finished.values_hash : finished_->hash_values();
  record_.devices = finished.devices;
}

void FileExtraction::adopt_journal(const Observer& observer) {
  const std::string name = journal_.path().string();
  const auto unusable = [&](const std::string& reason) {
    if (!output_.is_forced() && !is_complete()) throw UsageError(text(name, ' ', reason));
  };
  if (journal_.is_foreign())
    return unusable("is in the way, and this version cannot read it; " + option_name("force") +
                    " discards it");
  if (journal_.records() == 0) return;
  const auto mismatch = [&](const std::string& difference) {
    unusable(text("holds an interrupted run with ", difference,
                  "; repeat that command to resume it, or discard it with ", option_name("force")));
  };
  const FeatureRecord earlier = feature_record(Provenance(journal_.description()), name);
  if (const auto difference = earlier.recipe.difference(record_.recipe))
    return mismatch(*difference);
  if (journal_.width() != total_width(record_.recipe.fields()))
    return mismatch("rows of another length");

  std::vector<std::int64_t> order(rows_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [](Hash hash) { return std::pair(hash.high, hash.low); };
  const auto key_of = [&](std::int64_t i) { return key(rows_[i].fingerprint); };
  std::ranges::sort(order, {}, key_of);
  std::vector<std::int64_t> doubtful;
  if (!earlier.values_hash) {
    std::vector<std::int64_t> indices(rows_.size());
    std::iota(indices.begin(), indices.end(), first_);
    doubtful = doubtful_images(extraction_.engine, images_, indices, observer);
  }
  bool useful = false;
  journal_.scan([&](std::int64_t record, Hash contents, const std::string& device,
                    std::span<const float> values) {
    const std::span same(std::ranges::lower_bound(order, key(contents), {}, key_of),
                         std::ranges::upper_bound(order, key(contents), {}, key_of));
    if (same.empty() || contents == Hash{}) {
      ++outdated_;
      return;
    }
    useful = true;
    for (const std::int64_t i : same) {
      if (rows_[i].record != kMissing) break;  // Its copies were served along with it.
      if (std::ranges::binary_search(doubtful, first_ + i)) continue;
      rows_[i].record = record;
      record_.add_values(values_hash_of(first_ + i, values));
      record_.content_hash ^= row_hash(first_ + i, contents);
      record_.devices.insert(device);
    }
  });
  resumes_ = useful || (earlier.list_hash == record_.list_hash && earlier.shard == record_.shard);
  if (!resumes_) mismatch("other images");
  // Its heading would put the new rows in doubt too.
  if (doubtful.size() == rows_.size() && unreadable_ == 0) resumes_ = false;
}

void FileExtraction::make_forecast() {
  const std::string name = output_.path().string();
  const std::int64_t images = std::ssize(rows_);
  const std::int64_t remaining = std::ssize(rows_at(kMissing));
  if (finished_) {
    if (remaining == 0) return;
    forecast_ = {text(name, " is finished but for ", counted(remaining, "refused image"),
                      ", to be tried again")};
    return;
  }
  const double size_bytes = expected_size_bytes(*expected_, output_);
  output_.require_space(size_bytes + static_cast<double>(remaining) *
                                         Journal::record_bytes(total_width(expected_->layers)));
  const std::span layers = std::span(expected_->layers).first(record_.recipe.layers.size());
  forecast_ = {text(counted(images, "image"),
                    record_.shard.count > 1 ? " (shard " + record_.shard.name() + ')' : "", ", ",
                    counted(total_width(layers), "feature"), " each, on ",
                    extraction_.engine.device_description(), "; ", name, " will be about ",
                    format_size(size_bytes))};
  if (remaining < images)
    forecast_.push_back(text("resuming: ", images - remaining, " done, ", remaining, " to go"));
  if (outdated_ > 0 && unreadable_ > 0) {
    forecast_.push_back(text("keeping ", counted(outdated_, "saved row"), " for now, as ",
                             counted(unreadable_, "image"), " cannot be read"));
  } else if (outdated_ > 0) {
    forecast_.push_back(text("dropping ", counted(outdated_, "saved row"),
                             " whose image has changed or left the input"));
  }
}

FeaturesWritten FileExtraction::run(Observer& observer) try {
  if (!is_complete()) {
    if (!resumes_) journal_.start(to_text(record_), total_width(record_.recipe.fields()));
    compute(observer);
  }
  if (record_.shard.count == 1 || (record_.rows() == 0 && !can_read_any()))
    require_usable_image(record_.rows(), record_.refused, &output_);
  list_refusals(output_, record_.refused);
  const bool changed = !finished_ || record_.rows() > finished_->rows();
  if (changed) write();
  // Saved rows that found no image may be those of the images that cannot be read just now.
  const bool may_be_needed =
      resumes_ && outdated_ > 0 && unreadable_ > 0 && !record_.refused.empty();
  if ((resumes_ || !is_complete()) && !may_be_needed) journal_.discard();
  return {record_, changed};
} catch (const Cancelled&) {
  journal_.flush();
  throw;
} catch (const Error& error) {
  if (journal_.records() == 0) throw;
  throw Error(text(error.what(), "; the finished rows are kept, and running it again resumes"));
}

void FileExtraction::compute(Observer& observer) {
  std::vector<std::int64_t> missing = rows_at(kMissing);
  for (std::int64_t& row : missing) row += first_;
  observer.begin(std::ssize(rows_), std::ssize(rows_) - std::ssize(missing));
  if (!finished_ && EarlyWriter::pays(output_.format(), expected_size_bytes(*expected_, output_)))
    early_.emplace(*expected_, output_);
  const std::string device = extraction_.engine.backend().kind();
  auto next = missing.begin();
  const auto keep = [&](std::int64_t index, Outcome&& outcome) {
    rows_[index - first_] = {
        outcome.fingerprint,
        journal_.append(outcome.fingerprint, device, outcome.row, outcome.more_at_hand)};
    if (index != *next++) early_.reset();  // One before it was refused, or comes later.
    if (early_ && !journal_.has_waiting()) early_->arrive(index - first_ + 1);
  };
  extraction_.run(images_, missing, keep, observer);
  journal_.flush();
  if (record_.refused.empty()) return;
  early_.reset();
  expected_ = std::make_unique<SavedRows>(*this);
}

void FileExtraction::write() {
  if (finished_) {
    const std::vector<std::int64_t> kept = rows_at(kInOutput);
    const std::set<std::string>& devices = finished_->record->devices;
    finished_->for_each_row(
        expected_->layers, [&](std::int64_t row, std::span<const float> values) {
          Row& saved = rows_[kept[row]];
          saved.record =
              journal_.append(saved.fingerprint, devices.empty() ? "" : *devices.begin(), values);
        });
    finished_.reset();  // Windows cannot replace a file that is open.
  }
  expected_->provenance = Provenance(to_text(record_));
  std::error_code ignored;
  const bool little_to_lose = !resumes_ && clock_.seconds() < Journal::kSyncSeconds &&
                              !std::filesystem::exists(output_.path(), ignored);
  if (little_to_lose) output_.durability = Durability::cached;
  if (!early_ || !early_->commit()) write_features(*expected_, output_);
}

}  // namespace hmax
