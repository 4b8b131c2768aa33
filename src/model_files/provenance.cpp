#include "model_files/provenance.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/message.h"
#include "core/option_names.h"
#include "system/natural_order.h"
#include "system/unicode.h"
#include "system/version.h"

namespace hmax {
namespace {

constexpr std::string_view kFormatPrefix = "hmax-";
constexpr std::int64_t kMostImages = std::int64_t{1} << 40;
constexpr std::int64_t kWidestLayer = std::int64_t{1} << 31;

/// One provenance within another is JSON if it can be, and otherwise a string.
Json embed(const std::string& stored) {
  if (stored.empty()) return nullptr;
  try {
    return parse_json(stored, "");
  } catch (const UsageError&) {
    return stored;
  }
}

std::string text_at(const Json& json, const char* key) {
  return member(json, key).is_null() ? "" : plain_text(json[key]);
}

std::vector<std::string> strings_at(const Json& json, const char* key) {
  std::vector<std::string> strings;
  for (const Json& item : member(json, key)) {
    if (item.is_string()) strings.push_back(item);
  }
  return strings;
}

Hash hash_at(const Json& json, const char* key) {
  const std::optional<Hash> hash = Hash::from_hex(json.at(key).get<std::string>());
  if (!hash) throw Error("a hash is malformed");
  return *hash;
}

Json json_of(Extent2 size) {
  return {{"width", size.width}, {"height", size.height}};
}

std::optional<Extent2> size_at(const Json& json, const char* key) {
  if (member(json, key).is_null()) return std::nullopt;
  const Extent2 size{json[key].at("height"), json[key].at("width")};
  if (size.empty() || size.size() > kMostPixels) throw Error("an image's size is out of range");
  return size;
}

/// The keys that features and layers share.
Json start_with_recipe(Content content, const std::string& device, const Recipe& recipe) {
  Json layers = Json::array();
  for (const LayerLayout& layer : recipe.layers) {
    Json bands = Json::array();
    for (const Extent3 band : layer.bands) bands.push_back({band.depth, band.height, band.width});
    layers.push_back({{"name", layer.name},
                      {"features", layer.size()},
                      {"bands", bands},
                      {"large_is_good", layer.best == Best::largest}});
  }
  Json banks = Json::object();
  for (const BankRecord& bank : recipe.model.banks) {
    Json& json = banks[bank.stage] = {{"hash", bank.hash}, {"count", bank.count}};
    if (!bank.provenance.empty()) json["provenance"] = embed(bank.provenance);
    if (!bank.sources.empty()) json["sources"] = bank.sources;
  }
  Json json = start_record(content);
  json.update({{"device", device},
               {"large_is_good", recipe.layers.back().best == Best::largest},
               {"layers", layers}});
  if (content == Content::features)
    json["matches"] = recipe.matches.empty() ? Json() : Json(recipe.matches);
  json.update({{"model", Json::parse(recipe.model.settings)},
               {"filters", banks},
               {"identity", Json::parse(recipe.model.identity)}});
  return json;
}

Recipe parse_recipe(const Json& json) {
  const Json& identity = json.at("identity");
  const auto is_stage = [](const Json& stage) { return member(stage, "name").is_string(); };
  if (!identity.at("input").is_object() || !identity.at("stages").is_array() ||
      !std::all_of(identity["stages"].begin(), identity["stages"].end(), is_stage)) {
    throw Error("the model is malformed");
  }
  Recipe recipe;
  recipe.model = {dump_json(json.at("model")), dump_json(identity)};
  recipe.matches = text_at(json, "matches");
  for (const auto& item : json.at("filters").items()) {
    const std::vector<std::string> sources = strings_at(item.value(), "sources");
    BankRecord& bank = recipe.model.banks.emplace_back();
    bank.stage = item.key();
    bank.hash = text_at(item.value(), "hash");
    bank.count = item.value().at("count");
    bank.provenance = text_at(item.value(), "provenance");
    bank.sources.insert(sources.begin(), sources.end());
  }
  for (const Json& item : json.at("layers")) {
    LayerLayout& layer = recipe.layers.emplace_back();
    layer.name = item.at("name");
    layer.best = item.at("large_is_good") == true ? Best::largest : Best::smallest;
    for (const Json& band : item.at("bands")) {
      layer.bands.push_back({band.at(0), band.at(1), band.at(2)});
      if (layer.bands.back().size() > kMostImages) throw Error("a band is too large");
    }
  }
  if (recipe.layers.empty()) throw Error("it lists no layers");
  return recipe;
}

std::vector<Field> parse_layer_fields(const Json& json) {
  std::vector<Field> layers;
  for (const Json& layer : json.at("layers")) {
    const auto width = layer.at("features").get<std::int64_t>();
    if (width < 0 || width > kWidestLayer) throw Error("a layer's width is out of range");
    layers.push_back({layer.at("name").get<std::string>(), width});
  }
  return layers;
}

FeatureRecord parse_features(const Json& json) {
  const Json& inputs = json.at("inputs");
  FeatureRecord record;
  record.recipe = parse_recipe(json);
  record.directory = inputs.at("directory");
  record.images = inputs.at("count");
  record.list_hash = hash_at(inputs, "list_hash");
  record.classes = inputs.at("classes").get<std::vector<std::string>>();
  record.dataset = text_at(inputs, "dataset");
  if (inputs.contains("fps")) record.fps = inputs["fps"].get<double>();
  record.image_size = size_at(inputs, "image_size");
  record.in_memory = inputs.value("in_memory", false);
  record.shard = {inputs.at("shard").at("index"), inputs.at("shard").at("count")};
  record.content_hash = hash_at(inputs, "content_hash");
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

FilterRecord parse_filters(const Json& json) {
  FilterRecord record{{.identity = dump_json(member(json, "model"))},
                      text_at(json, "stage"),
                      text_at(json, "learn")};
  if (member(json, "seed").is_number_unsigned()) record.seed = json["seed"].get<std::uint64_t>();
  record.images = strings_at(json, "images");
  return record;
}

DistanceRecord parse_distances(const Json& json, Content content) {
  DistanceRecord record{content, text_at(json, "metric"), text_at(json, "normalize"),
                        text_at(json, "layer"), text_at(json, "features")};
  if (const Json& against = member(json, "against"); against.is_object())
    record.against = {text_at(against, "file"), against.at("spearman").get<double>()};
  record.features_provenance = text_at(json, "features_provenance");
  return record;
}

ClassifierRecord parse_classifier(const Json& json) {
  ClassifierRecord record{.features = text_at(json, "features"),
                          .layer = {json.at("layer"), json.at("layer_width")},
                          .features_provenance = text_at(json, "features_provenance"),
                          .class_sizes = json.at("class_sizes"),
                          .penalty = json.at("penalty"),
                          .model = {dump_json(member(json, "model"))},
                          .image_size = size_at(json, "image_size")};
  if (!member(json, "select").is_null()) record.selected = json["select"].get<int>();
  return record;
}

}  // namespace

std::optional<std::string> FeatureRecord::difference(const FeatureRecord& wanted) const {
  if (auto found = recipe.difference(wanted.recipe)) return found;
  if (dataset != wanted.dataset)
    return dataset.empty() ? "no " + option_name("dataset") : option_name("dataset", dataset);
  if (images != wanted.images) return text(images, " input images, not ", wanted.images);
  if (list_hash != wanted.list_hash) return "other paths or labels, or another order of them";
  return std::nullopt;
}

std::vector<std::string> sorted_classes(const std::set<std::string>& labels) {
  std::vector<std::string> classes(labels.size());
  std::ranges::transform(labels, classes.begin(), valid_utf8);
  std::ranges::sort(classes, natural_less);
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  return classes;
}

Hash row_hash(std::int64_t index, Hash fingerprint) {
  return hash_bytes(std::as_bytes(std::span(&fingerprint, 1)), index);
}

Json start_record(Content content) {
  return {{"format", text(kFormatPrefix, type_of(content).name)},
          {"format_version", type_of(content).version},
          {"hmax_version", version()}};
}

std::string to_text(const FeatureRecord& record) {
  Json refusals = Json::array();
  for (const auto& [index, name, cause] : record.refused)
    refusals.push_back({{"index", index}, {"path", name}, {"cause", spell_as_flags(cause)}});
  Json json = start_with_recipe(Content::features, join(record.devices, "+"), record.recipe);
  json["inputs"] = {{"directory", record.directory},
                    {"count", record.images},
                    {"classes", record.classes},
                    {"list_hash", record.list_hash.hex()},
                    {"shard", {{"index", record.shard.index}, {"count", record.shard.count}}},
                    {"content_hash", record.content_hash.hex()},
                    {"refused", refusals}};
  if (!record.dataset.empty()) json["inputs"]["dataset"] = record.dataset;
  if (record.in_memory) json["inputs"]["in_memory"] = true;
  if (record.fps) json["inputs"]["fps"] = *record.fps;
  if (record.image_size) json["inputs"]["image_size"] = json_of(*record.image_size);
  return dump_json(json);
}

std::string to_text(const FilterRecord& record) {
  Json json = start_record(Content::filters);
  json.update({{"model", Json::parse(record.model.identity)},
               {"stage", record.stage},
               {"learn", embed(record.learn)},
               {"seed", record.seed ? Json(*record.seed) : Json()},
               {"images", record.images}});
  return dump_json(json);
}

std::string to_text(const LayerRecord& record) {
  Json json = start_with_recipe(Content::layers, record.device, record.recipe);
  json["image"] = record.image;
  return dump_json(json);
}

std::string to_text(const DistanceRecord& record) {
  Json json = start_record(record.content);
  json.update({{"metric", record.metric},
               {"normalize", record.normalize},
               {"layer", record.layer},
               {"features", record.features}});
  if (const auto& against = record.against)
    json["against"] = {{"file", against->file}, {"spearman", against->spearman}};
  if (!record.features_provenance.empty())
    json["features_provenance"] = embed(record.features_provenance);
  return dump_json(json);
}

std::string to_text(const ClassifierRecord& record) {
  Json json = start_record(Content::classifier);
  json.update({{"classifier", "ridge"},
               {"penalty", record.penalty},
               {"class_sizes", record.class_sizes},
               {"select", record.selected ? Json(*record.selected) : Json()},
               {"model", Json::parse(record.model.settings)},
               {"image_size", record.image_size ? json_of(*record.image_size) : Json()},
               {"features", record.features},
               {"layer", record.layer.name},
               {"layer_width", record.layer.width},
               {"features_provenance", embed(record.features_provenance)}});
  return dump_json(json);
}

std::string to_text(const AnswerRecord& record) {
  Json json = start_record(record.content);
  json.update({{"classifier", record.classifier},
               {"device", record.device.empty() ? Json() : Json(record.device)},
               {"settings", embed(record.settings)}});
  return dump_json(json);
}

Provenance::Provenance(std::string stored) : text_(std::move(stored)) {
  const Json parsed = json();
  const std::string format = text_at(parsed, "format");
  if (!format.starts_with(kFormatPrefix)) return;
  content_name_ = format.substr(kFormatPrefix.size());
  program_version_ = text_at(parsed, "hmax_version");
  const std::optional<Content> kind = content();
  if (!kind) return;
  try {
    format_version_ = parsed.at("format_version");
    switch (*kind) {
      case Content::features:
        layers_ = parse_layer_fields(parsed);
        record_ = parse_features(parsed);
        break;
      case Content::filters:
        record_ = parse_filters(parsed);
        break;
      case Content::layers:
        record_ =
            LayerRecord{parse_recipe(parsed), text_at(parsed, "device"), text_at(parsed, "image")};
        break;
      case Content::distances:
      case Content::neighbours:
        record_ = parse_distances(parsed, *kind);
        break;
      case Content::classifier:
        record_ = parse_classifier(parsed);
        break;
      case Content::predictions:
      case Content::detections:
        record_ = AnswerRecord{*kind, text_at(parsed, "classifier"), text_at(parsed, "device"),
                               text_at(parsed, "settings")};
        break;
      case Content::comparison:
      case Content::evaluation:
        break;
    }
  } catch (const Json::exception& error) {
    damage_ = error.what();
  } catch (const Error& error) {
    damage_ = error.what();
  }
}

Provenance Provenance::of_file(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return {};
  try {
    if (holds_named_arrays(path)) return Provenance(open_array_file(path)->string("provenance"));
    return Provenance(text_at(read_json(sidecar_of(path)), "provenance"));
  } catch (const UsageError&) {
    return {};
  }
}

Json Provenance::json() const {
  return embed(text_);
}

const FeatureRecord& Provenance::features(const std::string& file) const {
  if (const auto* found = record<FeatureRecord>()) return *found;
  throw UsageError(content() == Content::features
                       ? hmax::text(file, ": its provenance is damaged: ", damage_)
                       : file + ": it has no provenance from hmax extract");
}

void Provenance::check_version(const std::string& file, Content content) const {
  if (format_version_ > type_of(content).version) {
    throw UsageError(
        hmax::text(file, ": its format is version ", format_version_, "; it needs a newer hmax"));
  }
}

const ClassifierRecord& Provenance::classifier(const std::string& file) const {
  if (content() != Content::classifier) {
    throw UsageError(hmax::text(file, ": it is no classifier",
                                content_name_.empty() ? "" : ", but holds " + content_name_,
                                "; `hmax train` makes one"));
  }
  check_version(file, Content::classifier);
  if (const auto* found = record<ClassifierRecord>()) return *found;
  throw UsageError(hmax::text(file, ": its provenance is damaged: ", damage_));
}

std::vector<Field> Provenance::feature_layers(const std::string& file) const {
  if (content_name_.empty()) return {};
  if (content() != Content::features) {
    throw UsageError(hmax::text(file, ": it holds ", content() == Content::classifier ? "a " : "",
                                content_name_, ", not features"));
  }
  check_version(file, Content::features);
  if (layers_.empty()) throw UsageError(hmax::text(file, ": its provenance is damaged: ", damage_));
  return layers_;
}

}  // namespace hmax
