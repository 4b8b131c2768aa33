#include "extraction/finished.h"

#include "core/option_names.h"
#include "extraction/journal.h"
#include "store/refusals.h"

namespace hmax {

std::unique_ptr<Features> find_finished(Output& output, const FeatureRecord& wanted) {
  if (!output.is_taken()) return nullptr;
  std::unique_ptr<Features> found;
  std::optional<std::string> difference;
  try {
    found = open_features(output.path());
    const FeatureRecord& record = found->intact_record();
    difference = record.difference(wanted);
    if (!difference && record.shard != wanted.shard)
      difference = text(option_name("shard", record.shard.name()), ", not ", wanted.shard.name());
    if (!difference) found->check_values();
  } catch (const UsageError& error) {
    output.refuse(text("is not a result that can be reused (", error.what(), ')'));
  }
  if (difference && found->rows() > 0) output.refuse("was made with " + *difference);
  output.allow_replacing();
  return difference ? nullptr : std::move(found);
}

void save_features(const Features& features, const OutputRequest& request) {
  Output output(request, Content::features, {features.images_called(request.path)});
  const std::optional<FeatureRecord>& record = features.record;
  check_format(output, record ? record->recipe : Recipe(), features.times.has_value());
  features.for_each_row(features.fields(), [](auto, auto) {});
  const Journal lock(output.path(), Journal::Access::write);
  if (!record && output.is_taken()) output.refuse("may hold other features");
  if (const auto finished = record ? find_finished(output, *record) : nullptr) {
    if (finished->record->content_hash == record->content_hash) return;
    output.refuse("was made from other images");
  }
  write_features(features, output);
  if (record) list_refusals(output, record->refused);
}

}  // namespace hmax
