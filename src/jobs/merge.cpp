#include "jobs/merge.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/message.h"
#include "extraction/journal.h"
#include "store/refusals.h"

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

std::unique_ptr<Features> open_shard(const std::string& name) {
  std::error_code ignored;
  if (name.ends_with(".partial") ||
      (!fs::exists(name, ignored) && fs::exists(Journal::path_for(name), ignored))) {
    throw UsageError(name + " is not finished; repeat its hmax extract command to resume it");
  }
  return open_features(name);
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
    const std::unique_ptr<Features> file = open_shard(name);
    const FeatureRecord& found = file->intact_record();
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
class JoinedShards final : public Features {
 public:
  JoinedShards(const ShardFiles& files, const FeatureRecord& whole, const Output& output,
               const Observer& observer)
      : row_bytes_(total_width(whole.recipe.fields()) * std::int64_t{sizeof(float)}),
        file_(nameless_file_beside(output.path())) {
    output.require_space(2.0 * row_bytes_ * whole.rows());
    take_provenance(to_text(whole));
    if (has_times(files)) times.emplace();
    for (const auto& [index, known] : files) {
      const auto shard = open_shard(known.name);
      if (shard->intact_record().content_hash != known.content_hash)
        throw Error(known.name + " changed during the merge");
      shard->for_each_row(fields(), [&](std::int64_t row, std::span<const float> values) {
        observer.stop_if_cancelled();
        file_.write_at(rows() * row_bytes_, std::as_bytes(values));
        paths.push_back(shard->paths[row]);
        labels.push_back(shard->labels[row]);
        if (times) times->push_back(shard->times ? (*shard->times)[row] : NAN);
      });
    }
  }

  Read start_reading() const override {
    return [this](std::int64_t row, std::int64_t column, std::span<float> values) {
      file_.read_at(row * row_bytes_ + column * std::int64_t{sizeof(float)},
                    std::as_writable_bytes(values));
    };
  }

 private:
  static File nameless_file_beside(const fs::path& output) {
    const fs::path target = target_of(output);
    const fs::path path = target.parent_path() / ('.' + target.filename().string() + ".hmax-rows");
    File file = File::lock(path, output);
    fs::remove(path);
    return file;
  }

  std::int64_t row_bytes_;
  File file_;
};

/// Whether the shards now have rows for images that were refused, and lack none that had one.
bool mends_refusals(const FeatureRecord& whole, const FeatureRecord& earlier) {
  return whole.refused.size() < earlier.refused.size() &&
         std::ranges::includes(earlier.refused, whole.refused, {}, &Refusal::index,
                               &Refusal::index);
}

}  // namespace

FeaturesWritten merge(const MergeRequest& request, Observer& observer) {
  Output output(request.output, Content::features);
  ShardFiles files;
  FeatureRecord whole = gather(request.shards, files);
  check_format(output, whole.recipe, has_times(files));
  const Journal lock(output.path(), Journal::Access::write);
  std::unique_ptr<Features> finished = find_finished(output, whole);
  if (finished && mends_refusals(whole, *finished->record)) finished.reset();
  if (!finished) output.spare(request.shards);
  if (finished && finished->record->content_hash != whole.content_hash)
    output.refuse("was made from other versions of the image files");
  list_refusals(output, whole.refused);
  if (whole.rows() == 0)
    throw Error(text("every image was refused; ", failures_of(output.path()).string(),
                     " lists the causes"));
  if (!finished) write_features(JoinedShards(files, whole, output, observer), output);
  return {std::move(whole), !finished};
}

}  // namespace hmax
