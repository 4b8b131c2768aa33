#include "extraction/shards.h"

#include <algorithm>
#include <cmath>

#include "core/option_names.h"
#include "extraction/journal.h"
#include "features/classes.h"

namespace hmax {
namespace fs = std::filesystem;
namespace {

std::unique_ptr<Features> open_shard(const std::string& name) {
  std::error_code ignored;
  if (name.ends_with(".partial") ||
      (!fs::exists(name, ignored) && fs::exists(Journal::path_for(name), ignored))) {
    throw UsageError(name + " is not finished; repeat its hmax extract command to resume it");
  }
  return open_features(name);
}

void check_complete(const std::map<std::int64_t, Shards::Part>& parts, std::int64_t count) {
  constexpr std::size_t kMostListed = 20;
  std::vector<std::string> missing;
  for (std::int64_t i = 0; i < count && missing.size() <= kMostListed; ++i) {
    if (!parts.contains(i))
      missing.push_back(missing.size() < kMostListed ? Shard{i, count}.name() : "...");
  }
  if (!missing.empty())
    throw UsageError(
        text(missing.size() == 1 ? "missing shard " : "missing shards ", join(missing)));
}

/// Formats are read and written in different orders, so the rows wait in a nameless file.
class JoinedShards final : public Features {
 public:
  JoinedShards(const Shards& shards, const Output& output, const Observer& observer)
      : row_bytes_(total_width(shards.whole.recipe.fields()) * std::int64_t{sizeof(float)}),
        file_(nameless_file_beside(output.path())) {
    output.require_space(2.0 * row_bytes_ * shards.whole.rows());
    take_provenance(to_text(shards.whole));
    if (shards.has_times) times.emplace();
    for (const auto& [index, known] : shards.parts) {
      const auto shard = open_shard(known.name);
      if (shard->intact_record().content_hash != known.content_hash)
        throw Error(known.name + " changed during the merge");
      shard->check_values([&](std::int64_t row, std::span<const float> values) {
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

}  // namespace

Shards::Shards(const std::vector<std::string>& names) {
  std::set<std::string> labels;
  Hash values_hash;
  std::string from_earlier;  // A shard of a version before 1.2.
  std::string frames_from_earlier;
  for (const std::string& name : names) {
    const std::unique_ptr<Features> file = open_shard(name);
    const FeatureRecord& found = file->intact_record();
    labels.insert(found.classes.begin(), found.classes.end());
    labels.insert(file->labels.begin(), file->labels.end());
    if (parts.empty()) whole = found;
    if (found.values_hash) values_hash ^= *found.values_hash;
    if (!found.values_hash) from_earlier = name;
    if (!found.values_hash && file->times) frames_from_earlier = name;
    std::optional<std::string> difference = found.difference(whole);
    if (found.shard.count != whole.shard.count)
      difference = text(found.shard.count, " shards, not ", whole.shard.count);
    if (difference)
      throw UsageError(
          text(name, " does not match ", names[0], ": it was made with ", *difference));
    const auto [place, added] =
        parts.emplace(found.shard.index, Part{name, found.content_hash, found.refused});
    if (!added)
      throw UsageError(
          text("shard ", found.shard.name(), " is repeated: ", place->second.name, " and ", name));
    has_times = has_times || file->times;
    whole.devices.insert(found.devices.begin(), found.devices.end());
    if (found.shard.index == 0) {  // So that the order of the names cannot show in the result.
      whole.recipe = found.recipe;
      whole.directory = found.directory;
      whole.image_size = found.image_size;
    }
  }
  check_complete(parts, whole.shard.count);
  if (!frames_from_earlier.empty() && values_hash != Hash()) {
    throw UsageError(text(frames_from_earlier,
                          " is from hmax 1.1, which read video otherwise than ",
                          "the other shards; extract it again with ", option_name("force")));
  }
  whole.values_hash = from_earlier.empty() ? std::optional(values_hash) : std::nullopt;
  whole.classes = sorted_classes(labels);
  whole.shard = {};
  whole.content_hash = {};
  whole.refused.clear();
  for (const auto& [index, shard] : parts) {
    whole.content_hash ^= shard.content_hash;
    whole.refused.insert(whole.refused.end(), shard.refused.begin(), shard.refused.end());
  }
}

bool Shards::mend_refusals_of(const FeatureRecord& earlier) const {
  return whole.refused.size() < earlier.refused.size() &&
         std::ranges::includes(earlier.refused, whole.refused, {}, &Refusal::index,
                               &Refusal::index);
}

void Shards::write(const Output& output, const Observer& observer) const {
  write_features(JoinedShards(*this, output, observer), output);
}

}  // namespace hmax
