#include "jobs/extraction.h"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "image/image_file.h"
#include "jobs/layout.h"

namespace hmax {
namespace {

Provenance describe_run(const Engine& engine, const std::vector<InputImage>& images,
                        const ExtractionRequest& request) {
  Provenance provenance{
      .recipe = Recipe::of(engine.model(), common_layout(engine, request.exports.stages, images),
                           request.exports.matches),
      .directory = std::filesystem::current_path(),
      .images = std::ssize(images),
      .shard = request.shard};
  check_feature_output(request.output, provenance.recipe);
  Hasher list;
  std::set<std::string_view> labels;
  for (const InputImage& image : images) {
    list.add(bytes_of(image.path + '\0' + image.label + '\0'));
    labels.insert(image.label);
  }
  provenance.list_hash = list.result();
  provenance.classes.assign(labels.begin(), labels.end());
  std::ranges::stable_sort(provenance.classes, natural_less);
  return provenance;
}

Hash hash_image_file(const std::string& path) {
  try {
    return hash_bytes(read_image_file(path).bytes());
  } catch (const ImageError&) {
    return {};
  }
}

/// Appends the bands, then the ys, then the xs; all are -1 where nothing matched.
void append_matches(std::vector<float>& row, const std::vector<std::optional<Match>>& matches) {
  for (const auto& match : matches) row.push_back(match ? static_cast<float>(match->band) : -1);
  for (const auto& match : matches) row.push_back(match ? match->y : -1);
  for (const auto& match : matches) row.push_back(match ? match->x : -1);
}

}  // namespace

Extraction::Extraction(Engine& engine, std::vector<InputImage> images, ExtractionRequest request)
    : engine_(&engine),
      images_(std::move(images)),
      request_(std::move(request)),
      provenance_(describe_run(engine, images_, request_)),
      journal_(request_.output, request_.access),
      first_(request_.shard.begin(provenance_.images)),
      rows_(request_.shard.end(provenance_.images) - first_) {
  if (request_.existing == Existing::keep) finished_ = find_finished(request_.output, provenance_);
  if (finished_ || journal_.records() > 0) hash_images();
  if (finished_) adopt_output(finished_->provenance);
  adopt_journal();

  const std::vector<std::int64_t> all = select([](std::int64_t) { return true; });
  forecast_.images = std::ssize(all);
  forecast_.remaining = std::ranges::count(rows_, kMissing, &Row::record);
  for (const LayerLayout& layer : provenance_.recipe.layers) forecast_.features += layer.size();
  forecast_.size_bytes = expected_size_bytes(table_of(all), request_.output);
  forecast_.finished = finished_.has_value();
  if (!finished_) {
    const auto row_bytes =
        static_cast<double>(Journal::record_bytes(total_width(provenance_.recipe.fields())));
    check_space(request_.output, row_bytes * forecast_.remaining + forecast_.size_bytes);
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

FeatureTable Extraction::table_of(const std::vector<std::int64_t>& entries) const {
  return {.rows = std::ssize(entries),
          .fields = provenance_.recipe.fields(),
          .read =
              [this, &entries](std::int64_t row, std::int64_t column, std::span<float> values) {
                journal_.read(rows_[entries[row]].record, column, values);
              },
          .path = [this, &entries](std::int64_t row) { return image(entries[row]).path; },
          .label = [this, &entries](std::int64_t row) { return image(entries[row]).label; },
          .classes = provenance_.classes,
          .provenance = provenance_.to_json()};
}

void Extraction::hash_images() {
  engine_->with_threads([&] {
    tbb::parallel_for(std::int64_t{0}, std::int64_t{std::ssize(rows_)},
                      [&](std::int64_t i) { rows_[i].contents = hash_image_file(image(i).path); });
  });
}

void Extraction::adopt_output(const Provenance& finished) {
  for (Row& entry : rows_) entry.record = kInOutput;
  for (const Refusal& refusal : finished.refused) rows_[refusal.index - first_].record = kMissing;
  Hash contents;
  for (const std::int64_t i : select([](std::int64_t record) { return record == kInOutput; })) {
    contents ^= row_hash(first_ + i, rows_[i].contents);
  }
  if (contents != finished.content_hash)
    refuse_to_replace(request_.output, "was made from image files that have changed since");
  provenance_.devices = finished.devices;
}

void Extraction::adopt_journal() {
  const std::string name = journal_.path();
  const auto unusable = [&](const std::string& reason) {
    const bool complete = finished_ && finished_->provenance.refused.empty();
    if (request_.existing == Existing::keep && !complete) throw UsageError(text(name, ' ', reason));
  };
  if (journal_.is_foreign())
    return unusable("is in the way, and this version cannot read it; --force discards it");
  if (journal_.records() == 0) return;
  const auto mismatch = [&](const std::string& difference) {
    unusable(text("holds an interrupted run with ", difference,
                  "; repeat that command to resume it, or discard it with --force"));
  };
  const Provenance earlier = Provenance::parse(journal_.description(), name);
  if (const auto difference = earlier.recipe.difference(provenance_.recipe))
    return mismatch(*difference);
  if (journal_.width() != total_width(provenance_.recipe.fields()))
    return mismatch("rows of another length");

  std::vector<std::int64_t> order = select([](std::int64_t) { return true; });
  const auto key = [](Hash hash) { return std::pair(hash.high, hash.low); };
  const auto key_of = [&](std::int64_t i) { return key(rows_[i].contents); };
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
      provenance_.devices.insert(device);
    }
  });
  resumes_ =
      useful || (earlier.list_hash == provenance_.list_hash && earlier.shard == provenance_.shard);
  if (!resumes_) mismatch("other images");
}

bool Extraction::run(const ImageObserver& observer) {
  const bool complete = finished_ && finished_->provenance.refused.empty();
  if (!complete) {
    if (!resumes_) journal_.start(provenance_.to_json(), total_width(provenance_.recipe.fields()));
    compute(observer);
  }
  write_failures(request_.output, provenance_.refused);
  if (provenance_.rows() == 0 && request_.shard.count == 1) {
    throw Error(text("no image could be used, so ", request_.output.string(), " was not written; ",
                     failures_of(request_.output).string(), " lists the causes"));
  }
  const bool changed = !finished_ || provenance_.rows() > finished_->provenance.rows();
  if (changed) write();
  if (resumes_ || !complete) journal_.discard();
  return changed;
}

void Extraction::compute(const ImageObserver& observer) {
  const std::vector<std::int64_t> missing =
      select([](std::int64_t record) { return record == kMissing; });
  const double background = engine_->model().input.background;
  const auto source = [&](std::int64_t i) {
    const std::string& path = image(missing[i]).path;
    const FileContents file = read_image_file(path);
    rows_[missing[i]].contents = hash_bytes(file.bytes());
    LoadedImage loaded = decode_image(file.characters(), background);
    if (loaded.more_frames) observer.first_frame_only(path);
    return std::move(loaded.image);
  };
  const auto sink = [&](std::int64_t i, Outcome&& outcome) {
    const std::optional<std::string> cause =
        outcome.refusal ? outcome.refusal : store(missing[i], outcome);
    if (cause) {
      provenance_.refused.push_back({first_ + missing[i], image(missing[i]).path, *cause});
      observer.refused(image(missing[i]).path, *cause);
    }
    observer.image_done();
    return true;
  };
  observer.starting(forecast_.images, forecast_.images - forecast_.remaining);
  if (!missing.empty()) engine_->run(std::ssize(missing), source, sink);
}

std::optional<std::string> Extraction::store(std::int64_t entry, Outcome& outcome) {
  if (layout_of(*outcome.plan) != provenance_.recipe.layers) {
    return text("its size of ", outcome.plan->image, " gives a row unlike the others");
  }
  append_matches(outcome.row, outcome.matches);
  const std::string device = engine_->backend().kind();
  rows_[entry].record = journal_.append(rows_[entry].contents, device, outcome.row);
  provenance_.devices.insert(device);
  return std::nullopt;
}

void Extraction::write() {
  if (finished_) {
    const std::vector<std::int64_t> kept =
        select([](std::int64_t record) { return record == kInOutput; });
    const std::set<std::string>& devices = finished_->provenance.devices;
    finished_->file->for_each_row(
        provenance_.recipe.fields(), [&](std::int64_t row, std::span<const float> values) {
          Row& entry = rows_[kept[row]];
          entry.record =
              journal_.append(entry.contents, devices.empty() ? "" : *devices.begin(), values);
        });
  }
  const std::vector<std::int64_t> rows = select([](std::int64_t record) { return record >= 0; });
  for (const std::int64_t i : rows)
    provenance_.content_hash ^= row_hash(first_ + i, rows_[i].contents);
  std::error_code ignored;
  const bool little_to_lose = !resumes_ && clock_.seconds() < Journal::kSyncSeconds &&
                              !std::filesystem::exists(request_.output, ignored);
  write_features(table_of(rows), request_.output,
                 little_to_lose ? Durability::cached : Durability::synced);
}

}  // namespace hmax
