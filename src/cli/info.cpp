#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/help.h"
#include "cli/shared_options.h"
#include "io/feature_file.h"
#include "io/filter_file.h"
#include "io/json_file.h"
#include "io/mat_reader.h"
#include "io/model_json.h"
#include "io/npz.h"
#include "io/version.h"
#include "pipeline/journal.h"
#include "pipeline/provenance.h"

namespace hmax::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMostListed = 8;
constexpr std::size_t kSettingsColumn = 9;

/// The same facts as lines for people and as JSON for scripts.
struct Facts {
  std::vector<std::string> lines;
  Json json;
};

Json parse_provenance(const std::string& provenance) {
  try {
    return parse_json(provenance, "");
  } catch (const UsageError&) {
    return provenance.empty() ? Json()
                              : Json(provenance);  // Other programs may put any text there.
  }
}

std::string plain(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

std::string abridged(std::vector<std::string> items, const std::string& separator) {
  if (items.size() > kMostListed) {
    items.resize(kMostListed);
    items.emplace_back("...");
  }
  return join(items, separator);
}

/// As --set spells them, with numbers cut to six digits.
std::string settings_of(const Json& object, const std::string& prefix = "") {
  std::string settings;
  for (const auto& item : object.items()) {
    if (item.key() == "name" || item.key() == "type" || plain(item.value()).empty()) continue;
    if (item.value().is_object()) {
      settings += settings_of(item.value(), item.key() + '.');
      continue;
    }
    std::vector<std::string> values;
    for (const Json& value : item.value()) {  // A single value is a range of itself.
      values.push_back(value.is_number_float() ? text(value.get<double>()) : plain(value));
    }
    settings += text(' ', prefix, item.key(), '=', abridged(values, ","));
  }
  return settings;
}

Facts about_program() {
  Facts facts{{text("hmax ", version()), "", "Devices:"},
              {{"version", version()}, {"devices", describe_devices()}}};
  for (const Json& device : facts.json["devices"]) facts.lines.push_back("  " + plain(device));
  facts.lines.insert(facts.lines.end(), {"", "Presets:"});
  for (const std::string& name : preset_names()) {
    const std::string description = read_model({name}).description;
    facts.lines.push_back(entry(name, description, 18));
    facts.json["presets"][name] = description;
  }
  return facts;
}

Facts about_model(const ModelRequest& request) {
  const Model model = read_model(request);
  Facts facts{
      {text("Model ", request.model, model.description.empty() ? "" : ": ", model.description)},
      model_to_json(model)};
  facts.lines.push_back(entry("input", settings_of(facts.json["input"]), kSettingsColumn));
  for (const Json& stage : facts.json["stages"]) {
    facts.lines.push_back(entry(plain(stage["name"]),
                                plain(stage["type"]) + ':' + settings_of(stage), kSettingsColumn));
  }
  return facts;
}

/// Adds what any of our provenance records says about the program and the model.
void add_provenance(Facts& facts, const std::string& provenance) {
  const Json& json = facts.json["provenance"] = parse_provenance(provenance);
  const auto add = [&](const char* title, const char* pointer) {
    const Json::json_pointer where(pointer);
    if (json.contains(where) && !plain(json[where]).empty())
      facts.lines.push_back(text("  ", title, ": ", plain(json[where])));
  };
  add("image", "/image");
  add("model", "/model/description");
  add("resize", "/model/input/resize");
  add("device", "/device");
  add("written by hmax", "/hmax_version");
}

Facts about_filters(const std::string& path, int depth) {
  const FilterBank bank = read_filters(path, depth);
  const std::size_t sources = std::set(bank.sources.begin(), bank.sources.end()).size();
  Facts facts{{text(path, ": ", counted(bank.size(), "filter"))},
              {{"kind", "filters"},
               {"count", bank.size()},
               {"hash", hash_of(bank)},
               {"origins", !bank.origins.empty()},
               {"whitening", bank.is_whitened()},
               {"source_images", sources}}};
  for (const FilterGroup& group : bank.groups()) {
    facts.lines.push_back(
        text("  ", group.size(), " of ", group.shape.plane(), ", depth ", group.shape.depth));
    facts.json["groups"].push_back(
        {{"shape", {group.shape.depth, group.shape.height, group.shape.width}},
         {"count", group.size()}});
  }
  facts.lines.push_back(text("  origins: ", bank.origins.empty() ? "no" : "yes"));
  facts.lines.push_back(text("  whitening: ", bank.is_whitened() ? "yes" : "no"));
  if (sources > 0) facts.lines.push_back(text("  source images: ", sources));
  facts.lines.push_back("  hash: " + plain(facts.json["hash"]));
  add_provenance(facts, bank.provenance);
  return facts;
}

Facts about_features(const std::string& path) {
  const auto file = FeatureFile::open(path);
  std::map<std::string, std::int64_t> labels;
  for (const std::string& label : file->labels) labels[label] += 1;
  labels.erase("");
  Facts facts{{text(path, ": features of ", counted(file->rows(), "image"))},
              {{"kind", "features"}, {"images", file->rows()}, {"labels", labels}}};
  for (const Field& layer : file->layers) {
    facts.lines.push_back(text("  ", layer.name, ": ", counted(layer.width, "feature")));
    facts.json["layers"][layer.name] = layer.width;
  }
  std::vector<std::string> counts;
  counts.reserve(labels.size());
  for (const auto& [label, count] : labels) counts.push_back(text(label, " (", count, ')'));
  facts.lines.push_back("  labels: " + (counts.empty() ? "none" : abridged(counts, ", ")));
  add_provenance(facts, file->provenance);
  if (const Json& json = facts.json["provenance"];
      json.is_object() && json.value("format", Json()) == "hmax-features") {
    const Provenance provenance = Provenance::of(*file);
    const bool large = provenance.recipe.layers.back().best == Best::largest;
    facts.lines.push_back(text("  a good match is a ", large ? "large" : "small", " value"));
    if (!provenance.recipe.matches.empty())
      facts.lines.push_back("  matches: of " + provenance.recipe.matches);
    if (provenance.shard.count > 1) facts.lines.push_back("  shard: " + provenance.shard.name());
    if (!provenance.refused.empty())
      facts.lines.push_back(text("  refused images: ", provenance.refused.size()));
  }
  return facts;
}

Facts about_layers(const Archive& file) {
  Facts facts{{file.name() + ": layers of one image, as depth x height x width"},
              {{"kind", "layers"}}};
  for (const std::string& array : file.names()) {
    if (array == "provenance") continue;
    const Shape shape = file.open(array)->shape();
    facts.lines.push_back(text("  ", array, ": ", join(shape, " x ")));
    facts.json["bands"][array] = shape;
  }
  add_provenance(facts, file.has("provenance") ? file.string("provenance") : "");
  return facts;
}

Facts about_journal(const std::filesystem::path& path) {
  File::open(path);
  const Journal journal(std::filesystem::path(path).replace_extension(), Journal::Access::inspect);
  if (journal.is_foreign())
    throw UsageError(path.string() + " is not an unfinished run that this version can read");
  std::int64_t rows = 0;
  journal.scan([&](std::int64_t, Hash, const std::string&) { ++rows; });
  return {{text(path.string(), ": an unfinished run with ", counted(rows, "row"),
                "; its command resumes it")},
          {{"kind", "partial"},
           {"rows", rows},
           {"provenance", parse_provenance(journal.description())}}};
}

class Info : public Command {
 public:
  About about() const override {
    return {"info", "Show devices and presets, or what a model, filter or feature file holds",
            "hmax info\nhmax info features.npz\nhmax info serre2007 --set s2.response=gaussian "
            "--json > my-model.json"};
  }

  void declare(Options& options) override {
    options.string("file", "FILE", file_, "A preset, or a file of any kind that hmax writes");
    options.flag("--json", json_, "Print JSON; for a model, a model file with every setting");
    options.flag("--schema", schema_, "Print the JSON Schema of model files, for editors");
    options.number("--depth", "N", depth_, "Of the prototypes in a cPatches file. Default: 4", 1,
                   1 << 20);
    add_image_options(options, model_);
    add_model_options(options, model_);
  }

  Exit run(Console&) override {
    const Facts facts = schema_ ? Facts{{}, model_schema()} : gather();
    std::cout << (json_ || schema_ ? dump_json(facts.json, 2) : join(facts.lines, "\n")) << '\n';
    return Exit::done;
  }

 private:
  Facts gather() {
    const std::string extension = extension_of(file_);
    if (file_.empty()) {
      if (model_.model.empty() && model_.settings.empty() && model_.dictionaries.empty())
        return about_program();
      if (model_.model.empty()) model_.model = ModelRequest().model;
      return about_model(model_);
    }
    if (extension == ".npz" || extension == ".mat") {
      const std::unique_ptr<Archive> file = extension == ".npz" ? open_npz(file_) : open_mat(file_);
      if (file->has("shapes") || file->has("patches") || file->has("cPatches"))
        return about_filters(file_, depth_);
      const auto is_band = [](const std::string& array) {
        return array.find("/band") != std::string::npos;
      };
      return std::ranges::any_of(file->names(), is_band) ? about_layers(*file)
                                                         : about_features(file_);
    }
    if (std::ranges::count(feature_extensions(), extension) > 0) return about_features(file_);
    if (extension == ".partial") return about_journal(file_);
    if (!extension.empty() && extension != ".json") return about_filters(file_, depth_);
    model_.model = file_;
    return about_model(model_);
  }

  std::string file_;
  bool json_ = false;
  bool schema_ = false;
  int depth_ = 4;
  ModelRequest model_{.model = ""};
};

}  // namespace

std::unique_ptr<Command> info_command() {
  return std::make_unique<Info>();
}

}  // namespace hmax::cli
