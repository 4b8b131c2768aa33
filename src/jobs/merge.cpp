#include "jobs/merge.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/message.h"
#include "extraction/journal.h"
#include "system/file.h"

namespace hmax {
namespace fs = std::filesystem;
namespace {

/// What a merge keeps of a shard. Its file is opened again later, as there may be thousands.
struct ShardFile {
  std::string name;
  Hash content_hash;
  std::vector<Refusal> refused;
  bool has_times = false;
};

using ShardFiles = std::map<std::int64_t, ShardFile>;

bool has_times(const ShardFiles& files) {
  return std::ranges::any_of(files, [](const auto& file) { return file.second.has_times; });
}

std::unique_ptr<FeatureFile> open_shard(const std::string& name) {
  std::error_code ignored;
  if (name.ends_with(".partial") ||
      (!fs::exists(name, ignored) && fs::exists(Journal::path_for(name), ignored))) {
    throw UsageError(name + " is not finished; repeat its hmax extract command to resume it");
  }
  return FeatureFile::open(name);
}

void check_complete(const ShardFiles& files, std::int64_t count) {
  constexpr std::size_t kMostListed = 20;
  std::vector<std::string> missing;
  for (std::int64_t i = 0; i < count && missing.size() <= kMostListed; ++i) {
    if (!files.contains(i))
      missing.push_back(missing.size() < kMostListed ? Shard{i, count}.name() : "...");
  }
  if (!missing.empty())
    throw UsageError(
        text(missing.size() == 1 ? "missing shard " : "missing shards ", join(missing)));
}

/// Returns the provenance of the whole.
FeatureRecord gather(const std::vector<std::string>& shards, ShardFiles& files) {
  FeatureRecord whole;
  std::set<std::string> labels;
  for (const std::string& name : shards) {
    const std::unique_ptr<FeatureFile> file = open_shard(name);
    const FeatureRecord& found = file->record();
    labels.insert(found.classes.begin(), found.classes.end());
    labels.insert(file->labels.begin(), file->labels.end());
    if (files.empty()) whole = found;
    std::optional<std::string> difference = found.difference(whole);
    if (found.shard.count != whole.shard.count)
      difference = text(found.shard.count, " shards, not ", whole.shard.count);
    if (difference)
      throw UsageError(
          text(name, " does not match ", shards[0], ": it was made with ", *difference));
    const auto [place, added] =
        files.emplace(found.shard.index,
                      ShardFile{name, found.content_hash, found.refused, file->times.has_value()});
    if (!added)
      throw UsageError(
          text("shard ", found.shard.name(), " is repeated: ", place->second.name, " and ", name));
    whole.devices.insert(found.devices.begin(), found.devices.end());
    if (found.shard.index == 0) {  // So that the order of the names cannot show in the result.
      whole.recipe = found.recipe;
      whole.directory = found.directory;
      whole.image_size = found.image_size;
    }
  }
  check_complete(files, whole.shard.count);
  whole.classes = sorted_classes(labels);
  whole.shard = {};
  whole.content_hash = {};
  whole.refused.clear();
  for (const auto& [index, shard] : files) {
    whole.content_hash ^= shard.content_hash;
    whole.refused.insert(whole.refused.end(), shard.refused.begin(), shard.refused.end());
  }
  return whole;
}

/// Formats are read and written in different orders, so the rows wait in a nameless file.
void write_joined(const ShardFiles& files, const FeatureRecord& whole, const fs::path& output,
                  const Observer& observer) {
  const std::vector<Field> fields = whole.recipe.fields();
  const std::int64_t row_bytes = total_width(fields) * std::int64_t{sizeof(float)};
  check_space(output, 2.0 * row_bytes * whole.rows());
  const fs::path target = target_of(output);
  const fs::path scratch = target.parent_path() / ('.' + target.filename().string() + ".hmax-rows");
  File rows = File::lock(scratch, output);
  fs::remove(scratch);
  std::vector<std::string> paths;
  std::vector<std::string> labels;
  std::vector<double> times;
  for (const auto& [index, shard] : files) {
    const auto file = open_shard(shard.name);
    if (file->record().content_hash != shard.content_hash)
      throw Error(shard.name + " changed during the merge");
    file->for_each_row(fields, [&](std::int64_t row, std::span<const float> values) {
      observer.stop_if_cancelled();
      rows.write_at(std::ssize(paths) * row_bytes, std::as_bytes(values));
      paths.push_back(file->paths[row]);
      labels.push_back(file->labels[row]);
      times.push_back(file->times ? (*file->times)[row] : NAN);
    });
  }
  const auto read = [&](std::int64_t row, std::int64_t column, std::span<float> values) {
    rows.read_at(row * row_bytes + column * std::int64_t{sizeof(float)},
                 std::as_writable_bytes(values));
  };
  const std::function time = [&](std::int64_t row) { return times[row]; };
  const FeatureTable table{.rows = std::ssize(paths),
                           .fields = fields,
                           .read = read,
                           .path = [&](std::int64_t row) { return paths[row]; },
                           .label = [&](std::int64_t row) { return labels[row]; },
                           .time = has_times(files) ? time : nullptr,
                           .classes = whole.classes,
                           .provenance = [&] { return to_text(whole); }};
  FeatureWriter(table, output).commit();
}

/// Whether the shards now have rows for images that were refused, and lack none that had one.
bool mends_refusals(const FeatureRecord& whole, const FeatureRecord& earlier) {
  return whole.refused.size() < earlier.refused.size() &&
         std::ranges::includes(earlier.refused, whole.refused, {}, &Refusal::index,
                               &Refusal::index);
}

}  // namespace

FeaturesWritten merge(const MergeRequest& request, Observer& observer) {
  const fs::path output = request.output;
  ShardFiles files;
  FeatureRecord whole = gather(request.shards, files);
  check_feature_output(output, whole.recipe, has_times(files));
  const Journal lock(output, Journal::Access::write);
  auto finished = request.existing == Existing::keep ? find_finished(output, whole) : std::nullopt;
  if (finished && mends_refusals(whole, finished->record)) finished.reset();
  if (!finished) protect_inputs(output, request.shards);
  if (finished && finished->record.content_hash != whole.content_hash) {
    refuse_to_replace(output, "was made from other versions of the image files");
  }
  write_failures(output, whole.refused);
  if (whole.rows() == 0)
    throw Error("every image was refused; " + failures_of(output).string() + " lists the causes");
  if (!finished) write_joined(files, whole, output, observer);
  return {std::move(whole), !finished};
}

}  // namespace hmax
