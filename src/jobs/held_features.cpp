#include "jobs/held_features.h"

#include <algorithm>

#include "extraction/journal.h"
#include "jobs/labelled_features.h"
#include "system/memory.h"

namespace hmax {

void HeldFeatures::add_rows(std::int64_t before, std::int64_t count, const std::string& remedy) {
  const std::int64_t width = total_width(fields);
  require_memory(4.0 * count * width,
                 text("holding ", counted(count, "row"), " of ", counted(width, "feature")),
                 remedy);
  matrices.resize(fields.size());
  for (std::size_t f = 0; f < fields.size(); ++f)
    matrices[f].resize((before + count) * fields[f].width);
}

void HeldFeatures::put_row(std::int64_t row, std::span<const float> values) {
  for (std::size_t f = 0; f < fields.size(); ++f) {
    const std::int64_t width = fields[f].width;
    std::ranges::copy(values.first(width), matrices[f].data() + row * width);
    values = values.subspan(width);
  }
}

HeldFeatures load_features(const std::string& path, Observer& observer) {
  const std::unique_ptr<FeatureFile> file = open_features(path, "", observer.warnings());
  const auto* record = file->provenance.record<FeatureRecord>();
  HeldFeatures held{static_cast<const RowNames&>(*file), file->times,
                    [stored = file->provenance.text()] { return stored; },
                    record != nullptr ? record->recipe.fields() : file->layers};
  held.add_rows(0, file->rows(), "read " + path + " in parts, as h5py can");
  file->for_each_row(held.fields, [&](std::int64_t row, std::span<const float> values) {
    observer.stop_if_cancelled();
    held.put_row(row, values);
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
  protect_images(output, features);
  features.for_each_row(table.fields, [](std::int64_t, std::span<const float>) {});

  const Journal lock(output, Journal::Access::write);
  if (std::error_code missing;
      existing == Existing::keep && std::filesystem::file_size(output, missing) > 0 && !missing) {
    if (record == nullptr) refuse_to_replace(output, "may hold other features");
    const auto finished = find_finished(output, *record);
    if (finished && finished->record.content_hash == record->content_hash) return;
    if (finished) refuse_to_replace(output, "was made from other images");
  }
  FeatureWriter(table, output).commit();
  if (record != nullptr) write_failures(output, record->refused);
}

}  // namespace hmax
