#include "jobs/features_in_memory.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "core/option_names.h"
#include "formats/journal.h"
#include "jobs/feature_rows.h"
#include "jobs/labelled_features.h"
#include "jobs/open_engine.h"
#include "system/memory.h"

namespace hmax {
namespace {

void require_room_for(std::int64_t rows, std::span<const Field> fields, const std::string& remedy) {
  const std::int64_t width = total_width(fields);
  require_memory(4.0 * rows * width,
                 text("holding ", counted(rows, "row"), " of ", counted(width, "feature")), remedy);
}

void put_row(HeldFeatures& held, std::int64_t row, std::span<const float> values) {
  for (std::size_t f = 0; f < held.fields.size(); ++f) {
    const std::int64_t width = held.fields[f].width;
    std::ranges::copy(values.first(width), held.matrices[f].data() + row * width);
    values = values.subspan(width);
  }
}

void set_row_count(HeldFeatures& held, std::int64_t rows) {
  held.matrices.resize(held.fields.size());
  for (std::size_t f = 0; f < held.fields.size(); ++f)
    held.matrices[f].resize(rows * held.fields[f].width);
}

}  // namespace

ReadyModel::ReadyModel(const ModelRequest& request, const Model& model, const Exports& exports,
                       const DeviceRequest& device, Observer& observer)
    : engine(open_engine(request, model, exports, device, observer)), recipe(recipe_of(engine)) {}

void Gathering::add(ImageSource& images, Observer& observer) {
  const bool had_layout = layout_.first_size.has_value();
  layout_ = common_layout(engine_, images, layout_);
  if (!had_layout) {
    std::vector<Refusal> refused = std::move(record_.refused);
    record_ = start_feature_record(recipe_, layout_, inputs_);
    record_.refused = std::move(refused);
    held_.fields = record_.recipe.fields();
  }
  const std::int64_t first = held_.names.rows();
  make_room(images.count());
  has_times_ = has_times_ || images.has_times();
  for (std::int64_t i = 0; i < images.count(); ++i) {
    held_.names.paths.push_back(images.name(i));
    times_.push_back(images.time(i).value_or(NAN));
  }

  const auto keep = [&](std::int64_t index, Outcome&& outcome) {
    complete_row(outcome, layout_.layers);
    put_row(held_, first + index, outcome.row);
    record_.content_hash ^= row_hash(first + index, outcome.fingerprint);
  };
  observer.begin(images.count(), 0);
  for (const Refusal& refusal : engine_.run(images, all_indices(images), keep, observer))
    record_.refused.emplace_back(refusal).index += first;
}

void Gathering::make_room(std::int64_t rows) {
  require_room_for(rows, held_.fields,
                   text("give fewer ", option_name("layers"), " or a smaller ",
                        option_name("resize"), ", or extract straight to a file"));
  set_row_count(held_, held_.names.rows() + rows);
  engine_.measure_budget();
  engine_.set_aside(4.0 * rows * total_width(held_.fields));
}

void Gathering::drop_refused_rows() {
  std::int64_t kept = 0;
  auto refusal = record_.refused.begin();
  for (std::int64_t row = 0; row < record_.images; ++row) {
    if (refusal != record_.refused.end() && refusal->index == row) {
      ++refusal;
      continue;
    }
    if (kept++ == row) continue;
    for (std::size_t f = 0; f < held_.fields.size(); ++f) {
      const std::int64_t width = held_.fields[f].width;
      float* start = held_.matrices[f].data();
      std::copy_n(start + row * width, width, start + (kept - 1) * width);
    }
    held_.names.paths[kept - 1] = std::move(held_.names.paths[row]);
    held_.names.labels[kept - 1] = std::move(held_.names.labels[row]);
    times_[kept - 1] = times_[row];
  }
  set_row_count(held_, kept);
  held_.names.paths.resize(kept);
  held_.names.labels.resize(kept);
  times_.resize(kept);
}

HeldFeatures Gathering::finish(std::span<const std::string> labels) {
  record_.images = held_.names.rows();
  assert(record_.images > 0 && std::ssize(labels) == record_.images);
  if (record_.rows() == 0) throw Error(no_usable_image(record_.refused));
  Hasher list;
  for (std::int64_t i = 0; i < record_.images; ++i)
    add_to_list(list, held_.names.paths[i], labels[i]);
  record_.list_hash = list.result();
  record_.classes = sorted_classes({labels.begin(), labels.end()});
  record_.devices = {engine_.backend().kind()};
  held_.names.labels.assign(labels.begin(), labels.end());
  drop_refused_rows();
  held_.provenance = [record = std::move(record_)] { return to_text(record); };
  if (has_times_) held_.times = std::move(times_);
  return std::move(held_);
}

HeldFeatures load_features(const std::string& path, Observer& observer) {
  const std::unique_ptr<FeatureFile> file = open_features(path, "", observer.warnings());
  const auto* record = file->provenance.record<FeatureRecord>();
  HeldFeatures held{static_cast<const RowNames&>(*file), file->times,
                    [stored = file->provenance.text()] { return stored; },
                    record != nullptr ? record->recipe.fields() : file->layers};
  require_room_for(file->rows(), held.fields, "read " + path + " in parts, as h5py can");
  set_row_count(held, file->rows());
  file->for_each_row(held.fields, [&](std::int64_t row, std::span<const float> values) {
    observer.stop_if_cancelled();
    put_row(held, row, values);
  });
  return held;
}

void save_features(const BorrowedFeatures& features, const std::filesystem::path& output,
                   Existing existing) {
  const auto* record = features.provenance.record<FeatureRecord>();
  std::set<std::string> labels(features.labels.begin(), features.labels.end());
  if (record != nullptr) labels.insert(record->classes.begin(), record->classes.end());
  const std::vector<std::string> classes = sorted_classes(labels);
  const FeatureTable table = features.table(classes);
  check_feature_output(output, record != nullptr ? record->recipe : Recipe(),
                       features.times.has_value());
  features.for_each_row(table.fields, [](std::int64_t, std::span<const float>) {});

  const Journal lock(output, Journal::Access::write);
  if (std::error_code missing;
      existing == Existing::keep && std::filesystem::file_size(output, missing) > 0 && !missing) {
    const auto finished = record != nullptr ? find_finished(output, *record) : std::nullopt;
    if (!finished || finished->record.content_hash != record->content_hash)
      refuse_to_replace(output, "was made from other images");
  }
  FeatureWriter(table, output).commit();
  if (record != nullptr) write_failures(output, record->refused);
}

}  // namespace hmax
