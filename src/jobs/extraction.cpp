#include "jobs/extraction.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "core/option_names.h"
#include "jobs/feature_record.h"

namespace hmax {
namespace {

std::vector<std::string> classes_among(const ImageSource& images, Shard shard) {
  std::set<std::string> labels;
  for (std::int64_t i = shard.begin(images.count()); i < shard.end(images.count()); ++i)
    labels.insert(images.label(i));
  return sorted_classes(labels);
}

FeatureRecord describe_run(const Engine& engine, const ImageSource& images,
                           const InputRequest& inputs, const Destination& destination) {
  FeatureRecord record =
      start_feature_record(recipe_of(engine), common_layout(engine, images), inputs);
  check_feature_output(destination.output, record.recipe, images.has_times());
  record.images = images.count();
  record.shard = destination.shard;
  Hasher list;
  for (std::int64_t i = 0; i < images.count(); ++i)
    add_to_list(list, images.name(i), images.label(i));
  record.list_hash = list.result();
  record.classes = classes_among(images, record.shard);
  return record;
}

bool is_any(std::int64_t /*record*/) {
  return true;
}
bool is_saved(std::int64_t record) {
  return record >= 0;
}

}  // namespace

Extraction::Extraction(Engine& engine, ImageSource& images, const InputRequest& inputs,
                       Destination destination, const Observer& observer)
    : engine_(&engine),
      images_(&images),
      destination_(std::move(destination)),
      record_(describe_run(engine, images, inputs, destination_)),
      all_classes_(format_of(destination_.output) == FileFormat::libsvm
                       ? classes_among(images, {})
                       : std::vector<std::string>()),
      journal_(destination_.output, destination_.access),
      first_(destination_.shard.begin(record_.images)),
      rows_(destination_.shard.end(record_.images) - first_) {
  require_usable_images();
  if (destination_.existing == Existing::keep)
    finished_ = find_finished(destination_.output, record_);
  if (finished_ || journal_.records() > 0) take_fingerprints(observer);
  if (finished_) adopt_output(finished_->record);
  adopt_journal();

  forecast_.images = std::ssize(rows_);
  forecast_.remaining = std::ranges::count(rows_, kMissing, &Row::record);
  for (const LayerLayout& layer : record_.recipe.layers) forecast_.features += layer.size();
  forecast_.size_bytes = expected_size_bytes(table_of(is_any), destination_.output);
  forecast_.finished = finished_.has_value();
  if (!finished_) {
    const auto row_bytes =
        static_cast<double>(Journal::record_bytes(total_width(record_.recipe.fields())));
    check_space(destination_.output, row_bytes * forecast_.remaining + forecast_.size_bytes);
  }
}

std::vector<std::int64_t> Extraction::select(bool (*test)(std::int64_t)) const {
  std::vector<std::int64_t> chosen;
  chosen.reserve(rows_.size());
  for (std::int64_t i = 0; i < std::ssize(rows_); ++i) {
    if (test(rows_[i].record)) chosen.push_back(i);
  }
  return chosen;
}

FeatureTable Extraction::table_of(bool (*test)(std::int64_t)) const {
  const auto chosen = std::make_shared<const std::vector<std::int64_t>>(select(test));
  auto read = [this, chosen, reader = Journal::Reader(journal_)](
                  std::int64_t row, std::int64_t column, std::span<float> values) mutable {
    const Row& saved = rows_[(*chosen)[row]];
    reader.read(saved.record, saved.fingerprint, column, values);
  };
  const std::function time = [this, chosen](std::int64_t row) {
    return images_->time(first_ + (*chosen)[row]).value_or(NAN);
  };
  return {
      .rows = std::ssize(*chosen),
      .fields = record_.recipe.fields(),
      .read = std::move(read),
      .path = [this, chosen](std::int64_t row) { return images_->name(first_ + (*chosen)[row]); },
      .label = [this, chosen](std::int64_t row) { return images_->label(first_ + (*chosen)[row]); },
      .time = images_->has_times() ? time : nullptr,
      .classes = all_classes_,
      .provenance = [this] { return to_text(record_); }};
}

bool Extraction::can_read_any() const {
  for (std::int64_t i = 0; i < std::ssize(rows_); ++i) {
    if (images_->fingerprint(first_ + i) != Hash{}) return true;
  }
  return rows_.empty();
}

/// Before anything that is stored is judged: in an outage of the storage, all would seem changed.
void Extraction::require_usable_images() {
  if (rows_.empty() || (total_width(record_.recipe.fields()) > 0 && can_read_any())) return;
  for (std::int64_t index = first_; index < first_ + std::ssize(rows_); ++index) {
    try {
      engine_->plan(images_->extent(index));
    } catch (const ImageError& error) {
      record_.refused.push_back({index, images_->name(index), error.what()});
    }
  }
  if (!record_.refused.empty()) fail_for_want_of_images();
}

void Extraction::fail_for_want_of_images() const {
  if (destination_.access == Journal::Access::write)
    refuse_all_images(destination_.output, record_.refused);
  throw Error(no_usable_image(record_.refused, destination_.output));
}

void Extraction::take_fingerprints(const Observer& observer) {
  engine_->with_threads([&] {
    tbb::parallel_for(std::int64_t{0}, std::int64_t{std::ssize(rows_)}, [&](std::int64_t i) {
      observer.stop_if_cancelled();
      rows_[i].fingerprint = images_->fingerprint(first_ + i);
    });
  });
  forecast_.unreadable = std::ranges::count(rows_, Hash{}, &Row::fingerprint);
}

void Extraction::adopt_output(const FeatureRecord& finished) {
  for (Row& row : rows_) row.record = kInOutput;
  for (const Refusal& refusal : finished.refused) rows_[refusal.index - first_].record = kMissing;
  Hash contents;
  for (const std::int64_t i : select([](std::int64_t record) { return record == kInOutput; })) {
    if (rows_[i].fingerprint == Hash{}) {
      throw Error(text(destination_.output.string(),
                       " is left as it is: it cannot be checked while ", images_->name(first_ + i),
                       " cannot be read. If that image is gone for good, ", option_name("force"),
                       " replaces it"));
    }
    contents ^= row_hash(first_ + i, rows_[i].fingerprint);
  }
  if (contents != finished.content_hash)
    refuse_to_replace(destination_.output, "was made from image files that have changed since");
  record_.devices = finished.devices;
}

void Extraction::adopt_journal() {
  const std::string name = journal_.path();
  const auto unusable = [&](const std::string& reason) {
    const bool complete = finished_ && finished_->record.refused.empty();
    if (destination_.existing == Existing::keep && !complete)
      throw UsageError(text(name, ' ', reason));
  };
  if (journal_.is_foreign())
    return unusable("is in the way, and this version cannot read it; " + option_name("force") +
                    " discards it");
  if (journal_.records() == 0) return;
  const auto mismatch = [&](const std::string& difference) {
    unusable(text("holds an interrupted run with ", difference,
                  "; repeat that command to resume it, or discard it with ", option_name("force")));
  };
  const FeatureRecord earlier = Provenance(journal_.description()).features(name);
  if (const auto difference = earlier.recipe.difference(record_.recipe))
    return mismatch(*difference);
  if (journal_.width() != total_width(record_.recipe.fields()))
    return mismatch("rows of another length");

  std::vector<std::int64_t> order = select(is_any);
  const auto key = [](Hash hash) { return std::pair(hash.high, hash.low); };
  const auto key_of = [&](std::int64_t i) { return key(rows_[i].fingerprint); };
  std::ranges::sort(order, {}, key_of);
  bool useful = false;
  journal_.scan([&](std::int64_t record, Hash contents, const std::string& device) {
    const std::span same(std::ranges::lower_bound(order, key(contents), {}, key_of),
                         std::ranges::upper_bound(order, key(contents), {}, key_of));
    if (same.empty() || contents == Hash{}) {
      ++forecast_.outdated;
      return;
    }
    useful = true;
    for (const std::int64_t i : same) {
      if (rows_[i].record != kMissing) break;  // Its copies were served along with it.
      rows_[i].record = record;
      record_.devices.insert(device);
    }
  });
  resumes_ = useful || (earlier.list_hash == record_.list_hash && earlier.shard == record_.shard);
  if (!resumes_) mismatch("other images");
}

FeaturesWritten Extraction::run(Observer& observer) {
  const bool complete = finished_ && finished_->record.refused.empty();
  if (!complete) {
    if (!resumes_) journal_.start(to_text(record_), total_width(record_.recipe.fields()));
    compute(observer);
  }
  if (record_.rows() == 0 && (destination_.shard.count == 1 || !can_read_any()))
    fail_for_want_of_images();
  write_failures(destination_.output, record_.refused);
  const bool changed = !finished_ || record_.rows() > finished_->record.rows();
  if (changed) write();
  // Saved rows that found no image may be those of the images that cannot be read just now.
  const bool may_be_needed =
      resumes_ && forecast_.outdated > 0 && forecast_.unreadable > 0 && !record_.refused.empty();
  if ((resumes_ || !complete) && !may_be_needed) journal_.discard();
  return {record_, changed};
}

void Extraction::compute(Observer& observer) {
  std::vector<std::int64_t> missing =
      select([](std::int64_t record) { return record == kMissing; });
  for (std::int64_t& row : missing) row += first_;
  observer.begin(forecast_.images, forecast_.images - forecast_.remaining);
  if (!finished_ && EarlyWriter::pays(destination_.output, forecast_.size_bytes))
    early_.emplace(table_of(is_any), destination_.output);
  auto expected = missing.begin();
  const auto keep = [&](std::int64_t index, Outcome&& outcome) {
    store(rows_[index - first_], outcome);
    if (index != *expected++) early_.reset();  // One before it was refused, or comes later.
    if (early_ && !journal_.has_waiting()) early_->arrive(index - first_ + 1);
  };
  try {
    record_.refused = engine_->run(*images_, missing, keep, observer);
  } catch (const Cancelled&) {
    journal_.flush();
    throw;
  }
  journal_.flush();
  if (!record_.refused.empty()) early_.reset();
}

void Extraction::store(Row& row, Outcome& outcome) {
  complete_row(outcome, record_.recipe.layers);
  const std::string device = engine_->backend().kind();
  row = {outcome.fingerprint,
         journal_.append(outcome.fingerprint, device, outcome.row, outcome.more_at_hand)};
  record_.devices.insert(device);
}

void Extraction::write() {
  if (finished_) {
    const std::vector<std::int64_t> kept =
        select([](std::int64_t record) { return record == kInOutput; });
    const std::set<std::string>& devices = finished_->record.devices;
    finished_->file->for_each_row(
        record_.recipe.fields(), [&](std::int64_t row, std::span<const float> values) {
          Row& saved = rows_[kept[row]];
          saved.record =
              journal_.append(saved.fingerprint, devices.empty() ? "" : *devices.begin(), values);
        });
  }
  for (const std::int64_t i : select(is_saved))
    record_.content_hash ^= row_hash(first_ + i, rows_[i].fingerprint);
  std::error_code ignored;
  const bool little_to_lose = !resumes_ && clock_.seconds() < Journal::kSyncSeconds &&
                              !std::filesystem::exists(destination_.output, ignored);
  const Durability durability = little_to_lose ? Durability::cached : Durability::synced;
  if (early_ && early_->commit(durability)) return;
  const FeatureTable table = table_of(is_saved);
  FeatureWriter(table, destination_.output).commit(durability);
}

}  // namespace hmax
