#include "features/feature_record.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/message.h"
#include "core/option_names.h"

namespace hmax {
namespace {

constexpr std::int64_t kMostImages = std::int64_t{1} << 40;

Hash hash_at(const Json& json, const char* key) {
  const std::optional<Hash> hash = Hash::from_hex(json.at(key).get<std::string>());
  if (!hash) throw Error("a hash is malformed");
  return *hash;
}

FeatureRecord parse_features(const Json& json) {
  const Json& inputs = json.at("inputs");
  FeatureRecord record;
  record.recipe = parse_recipe(json);
  record.directory = inputs.at("directory");
  record.images = inputs.at("count");
  record.list_hash = hash_at(inputs, "list_hash");
  record.classes = inputs.at("classes").get<std::vector<std::string>>();
  record.stack = {text_at(inputs, "dataset"), text_at(inputs, "axes")};
  if (inputs.contains("fps")) record.video.fps = inputs["fps"].get<double>();
  if (inputs.contains("average")) record.video.average = inputs["average"].get<double>();
  record.image_size = image_size_at(inputs, "image_size");
  record.in_memory = inputs.value("in_memory", false);
  record.shard = {inputs.at("shard").at("index"), inputs.at("shard").at("count")};
  record.content_hash = hash_at(inputs, "content_hash");
  if (inputs.contains("values_hash")) record.values_hash = hash_at(inputs, "values_hash");
  for (const std::string& kind : split(json.at("device"), '+')) {
    if (!kind.empty()) record.devices.insert(kind);
  }
  const auto [index, count] = record.shard;
  if (record.images < 0 || record.images > kMostImages || index < 0 || index >= count ||
      count > kMostShards) {
    throw Error("the shard is out of range");
  }
  std::int64_t lowest = record.shard.begin(record.images);
  for (const Json& item : inputs.at("refused")) {
    const Refusal refusal{item.at("index"), item.at("path"), item.at("cause")};
    if (refusal.index < lowest || refusal.index >= record.shard.end(record.images))
      throw Error("a refusal is out of order");
    lowest = record.refused.emplace_back(refusal).index + 1;
  }
  return record;
}

}  // namespace

std::vector<std::int64_t> FeatureRecord::row_indices() const {
  std::vector<std::int64_t> indices;
  for (std::int64_t i = shard.begin(images); i < shard.end(images); ++i) {
    if (!std::ranges::binary_search(refused, i, {}, &Refusal::index)) indices.push_back(i);
  }
  return indices;
}

std::optional<std::string> FeatureRecord::difference(const FeatureRecord& wanted) const {
  if (auto found = recipe.difference(wanted.recipe)) return found;
  const auto given = [](const char* option, const std::string& value) {
    return (value.empty() ? "no " : "") + option_name(option, value);
  };
  if (stack.dataset != wanted.stack.dataset) return given("dataset", stack.dataset);
  if (stack.axes != wanted.stack.axes) return given("axes", stack.axes);
  if (video.average != wanted.video.average)
    return given("average", video.average ? text(*video.average) : "");
  if (video.fps != wanted.video.fps && (video.average || (video.fps && wanted.video.fps)))
    return given("fps", video.fps ? text(*video.fps) : "") +
           (wanted.video.fps ? text(", not ", *wanted.video.fps) : "");
  if (images != wanted.images) return text(images, " input images, not ", wanted.images);
  if (list_hash != wanted.list_hash) return "other paths or labels, or another order of them";
  return std::nullopt;
}

Hash row_hash(std::int64_t index, Hash fingerprint) {
  return hash_bytes(std::as_bytes(std::span(&fingerprint, 1)), index);
}

Hash values_hash_of(std::int64_t index, std::span<const float> row) {
  return hash_bytes(std::as_bytes(row), index);
}

std::string to_text(const FeatureRecord& record) {
  Json refusals = Json::array();
  for (const auto& [index, name, cause] : record.refused)
    refusals.push_back({{"index", index}, {"path", name}, {"cause", spell_as_flags(cause)}});
  Json json = start_record(Content::features, join(record.devices, "+"), record.recipe);
  json["inputs"] = {{"directory", record.directory},
                    {"count", record.images},
                    {"classes", record.classes},
                    {"list_hash", record.list_hash.hex()},
                    {"shard", {{"index", record.shard.index}, {"count", record.shard.count}}},
                    {"content_hash", record.content_hash.hex()},
                    {"refused", refusals}};
  if (!record.stack.dataset.empty()) json["inputs"]["dataset"] = record.stack.dataset;
  if (!record.stack.axes.empty()) json["inputs"]["axes"] = record.stack.axes;
  if (record.values_hash) json["inputs"]["values_hash"] = record.values_hash->hex();
  if (record.in_memory) json["inputs"]["in_memory"] = true;
  if (record.video.fps) json["inputs"]["fps"] = *record.video.fps;
  if (record.video.average) json["inputs"]["average"] = *record.video.average;
  if (record.image_size) json["inputs"]["image_size"] = json_of(*record.image_size);
  return dump_json(json);
}

FeatureRecord feature_record(const Provenance& provenance, const std::string& file) {
  if (provenance.content() != Content::features)
    throw UsageError(file + ": it has no provenance from hmax extract");
  FeatureRecord record;
  provenance.read(file, [&](const Json& json) { record = parse_features(json); });
  return record;
}

Json json_of(Extent2 image_size) {
  return {{"width", image_size.width}, {"height", image_size.height}};
}

std::optional<Extent2> image_size_at(const Json& json, const char* key) {
  if (member(json, key).is_null()) return std::nullopt;
  const Extent2 size{json[key].at("height"), json[key].at("width")};
  if (size.empty() || size.size() > kMostPixels) throw Error("an image's size is out of range");
  return size;
}

}  // namespace hmax
