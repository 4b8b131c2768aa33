#include "info/facts.h"

#include <algorithm>

#include "engine/device.h"
#include "extraction/journal.h"
#include "extraction/layer_file.h"
#include "features/features.h"
#include "image/format.h"
#include "info/settings.h"
#include "model_files/filter_file.h"
#include "model_files/model_json.h"
#include "recognition/classifier_file.h"
#include "sources/open_images.h"
#include "system/unicode.h"
#include "system/version.h"
#include "tables/table.h"

namespace hmax {
namespace {

void add_terms(Facts& facts, const Json& model) {
  facts.terms.emplace_back("input", settings_of(member(model, "input")));
  for (const Json& stage : member(model, "stages")) {
    facts.terms.emplace_back(plain_text(member(stage, "name")),
                             plain_text(member(stage, "type")) + ':' + settings_of(stage));
  }
}

/// Of a preset, only the settings that were changed.
void add_settings(Facts& facts, const Json& model) {
  const std::optional<PresetUse> preset = preset_of(model);
  if (!preset) return add_terms(facts, model);
  facts.lines.push_back(text("  changed from the preset ", preset->name, ": ",
                             preset->changes.empty() ? "nothing" : join(preset->changes, " ")));
  facts.json["preset"] = preset->name;
  facts.json["changed"] = preset->changes;
}

/// Adds what a provenance of any kind says about the program and the model.
void add_provenance(Facts& facts, const Provenance& provenance) {
  const Json& json = provenance.json();
  facts.json["provenance"] = json;
  if (provenance.content_name().empty()) return;
  const auto add = [&facts](const char* title, const Json& owner, const char* key) {
    if (const std::string value = text_at(owner, key); !value.empty())
      facts.lines.push_back(text("  ", title, ": ", value));
  };
  const Json& model = member(json, "model");
  add("image", json, "image");
  add("model", model, "description");
  add("resize", member(model, "input"), "resize");
  if (!model.is_null()) add_settings(facts, model);
  add("device", json, "device");
  add("written by hmax", json, "hmax_version");
}

Facts about_bank(const std::string& title, const FilterBank& bank) {
  const std::size_t sources = std::set(bank.sources.begin(), bank.sources.end()).size();
  Facts facts{{text(title, ": ", counted(bank.size(), "filter"))},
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
  facts.lines.push_back("  hash: " + plain_text(facts.json["hash"]));
  add_provenance(facts, Provenance(bank.provenance));
  return facts;
}

Facts about_filters(const std::string& path, int depth) {
  const Dictionary dictionary = read_dictionary({path}, depth);
  if (dictionary.size() == 1) return about_bank(path, *dictionary.front().bank);
  Facts facts{{}, {{"kind", "filters"}}};
  for (const auto& [stage, bank] : dictionary) {
    const Facts own = about_bank(text(path, ", stage ", stage), *bank);
    facts.json["stages"][stage] = own.json;
    facts.lines.insert(facts.lines.end(), own.lines.begin(), own.lines.end());
    for (const auto& [term, meaning] : own.terms)
      facts.lines.push_back(text("  ", term, ": ", meaning));
  }
  return facts;
}

Facts about_features(const std::string& path, Observer& observer) {
  const auto file = open_features(path, "", observer.warnings());
  std::map<std::string, std::int64_t> labels;
  std::map<std::string, std::int64_t> spellings;
  for (const std::string& label : file->labels) spellings[label] += 1;
  for (const auto& [label, count] : spellings) labels[normalized_name(label)] += count;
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
  if (file->is_ours()) {
    const FeatureRecord& record = file->intact_record();
    const bool large = record.recipe.layers.back().best == Best::largest;
    facts.lines.push_back(text("  a good match is a ", large ? "large" : "small", " value"));
    if (!record.recipe.matches.empty())
      facts.lines.push_back("  matches: of " + record.recipe.matches);
    if (record.shard.count > 1) facts.lines.push_back("  shard: " + record.shard.name());
    if (const auto& seconds = record.video.average)
      facts.lines.push_back(text("  averaged over: ", *seconds, " s"));
    if (!record.refused.empty())
      facts.lines.push_back(text("  refused images: ", record.refused.size()));
  }
  return facts;
}

Facts about_layers(const ArrayFile& file) {
  const bool is_mat = format_of(file.name()) == FileFormat::mat;
  const char* axes = is_mat ? "height x width x depth" : "depth x height x width";
  Facts facts{{text(file.name(), ": layers of one image, as ", axes)}, {{"kind", "layers"}}};
  for (const std::string& array : file.names()) {
    if (array == "provenance") continue;
    const Shape shape = file.open(array)->shape();
    facts.lines.push_back(text("  ", array, ": ", join(shape, " x ")));
    facts.json["bands"][array] = shape;
  }
  add_provenance(facts, Provenance(file.has("provenance") ? file.string("provenance") : ""));
  return facts;
}

/// Of distances, neighbours, chosen images, predictions or detections.
Facts about_result(const std::string& path, const Provenance& provenance) {
  const Json& json = provenance.json();
  Facts facts{{text(path, ": ", provenance.content_name())}, {{"kind", provenance.content_name()}}};
  if (json.contains("classifier"))
    facts.lines[0] += " of the classifier " + text_at(json, "classifier");
  for (const char* key : {"features", "layer", "metric", "normalize"}) {
    if (json.contains(key)) facts.lines.push_back(text("  ", key, ": ", text_at(json, key)));
  }
  add_provenance(facts, provenance);
  return facts;
}

/// With a range, an image is read whatever its samples mean.
constexpr PixelSettings kAnySamples{.range = SampleRange()};

Facts about_image(const InfoRequest& request, Observer& observer) {
  const auto source = open_one_image(request.file, request.stack, observer);
  const Extent2 extent = load_image(*source, 0, kAnySamples, observer).extent();
  return {{text(request.file, ": an image of ", extent, " pixels")},
          {{"kind", "image"}, {"width", extent.width}, {"height", extent.height}}};
}

Facts about_container(const InfoRequest& request, Observer& observer) {
  const auto images = open_images({.inputs = {request.file}, .stack = request.stack}, observer);
  const Extent2 extent = load_image(*images, 0, kAnySamples, observer).extent();
  std::int64_t count = images->count();
  if (const auto shortfall = images->refusal_of(count - 1)) {
    observer.warn(request.file + ": " + *shortfall);
    --count;
  }
  Facts facts{
      {text(request.file, ": ", counted(count, "image")),
       text("  first: ", images->name(0), ", of ", extent, " pixels"),
       "  last: " + images->name(count - 1)},
      {{"kind", "images"}, {"images", count}, {"width", extent.width}, {"height", extent.height}}};
  if (const std::optional<double> time = images->time(count - 1)) {
    facts.lines.back() += text(", at ", *time, " s");
    facts.json["last_time"] = *time;
  }
  std::vector<std::string> labels = images->labels();
  std::erase(labels, "");
  if (!labels.empty()) facts.lines.push_back("  labels: " + abridged(labels, ", "));
  return facts;
}

bool names_an_image(const std::string& path) {
  if (has_image_extension(path) || split_item_name(path)) return true;
  std::error_code missing;
  return std::filesystem::is_regular_file(path, missing) && archive_stem(path).empty() &&
         identify_format(start_of_file(path));
}

Facts about_classifier(const std::string& path) {
  const Classifier classifier = read_classifier(path);
  const ClassifierRecord& record = classifier.record;
  std::vector<std::string> classes;
  for (std::size_t c = 0; c < std::min(classifier.classes.size(), record.class_sizes.size()); ++c)
    classes.push_back(text(classifier.classes[c], " (", record.class_sizes[c], ')'));
  Facts facts{{text(path, ": a linear classifier on ",
                    counted(classifier.linear.width(), "feature"), " of ", record.layer.field.name),
               "  classes: " + abridged(classes, ", "),
               text("  trained on: ", record.features, ", with penalty ", record.penalty)},
              {{"kind", "classifier"},
               {"classes", classifier.classes},
               {"features", classifier.linear.width()}}};
  if (record.image_size)
    facts.lines.push_back(text("  first training image: ", *record.image_size));
  if (!classifier.model) return facts;
  for (const int stage : prototype_stages(*classifier.model)) {
    const std::string& name = classifier.model->stages[stage].name;
    const int count = classifier.model->stages[stage].filter()->bank->size();
    facts.lines.push_back(text("  ", name, ": ", counted(count, "prototype")));
    facts.json["prototypes"][name] = count;
  }
  return facts;
}

Facts about_journal(const std::filesystem::path& path) {
  File::open(path);
  const Journal journal(std::filesystem::path(path).replace_extension(), Journal::Access::inspect);
  if (journal.is_foreign())
    throw UsageError(path.string() + " is not an unfinished run that this version can read");
  std::int64_t rows = 0;
  journal.scan([&](std::int64_t, Hash, const std::string&, auto) { ++rows; });
  return {{text(path.string(), ": an unfinished run with ", counted(rows, "row"),
                "; its command resumes it")},
          {{"kind", "partial"},
           {"rows", rows},
           {"provenance", Provenance(journal.description()).json()}}};
}

}  // namespace

Facts about_program() {
  Facts facts{{text("hmax ", version()), "", "Devices:"},
              {{"version", version()}, {"devices", describe_devices()}}};
  for (const Json& device : facts.json["devices"]) facts.lines.push_back("  " + plain_text(device));
  facts.lines.insert(facts.lines.end(), {"", "Presets:"});
  for (const std::string& name : preset_names()) {
    const std::string description = load({name}).description;
    facts.terms.emplace_back(name, description);
    facts.json["presets"][name] = description;
  }
  return facts;
}

Facts about_model(const ModelSpec& spec) {
  const Model model = load(spec);
  Facts facts{{text("Model ", spec.name, model.description.empty() ? "" : ": ", model.description)},
              model_to_json(model)};
  add_terms(facts, facts.json);
  return facts;
}

std::optional<Facts> about_file(const InfoRequest& request, Observer& observer) {
  const std::string& path = request.file;
  if (std::error_code ignored;
      std::filesystem::is_fifo(std::filesystem::symlink_status(path, ignored)))
    File::open(path);  // It refuses a named pipe, which would hold everything up.
  if (names_an_image(path)) return about_image(request, observer);
  const Provenance provenance = Provenance::of_file(path);
  if (holds_images(path, request.stack, provenance)) return about_container(request, observer);
  using enum Content;
  if (std::ranges::count(std::array{distances, neighbours, image_list, predictions, detections},
                         provenance.content()) > 0)
    return about_result(path, provenance);
  if (provenance.content() == Content::classifier) {
    Facts facts = about_classifier(path);
    add_provenance(facts, provenance);
    return facts;
  }
  const int depth = request.depth.value_or(4);
  if (holds_named_arrays(path)) {
    const std::unique_ptr<ArrayFile> file = open_array_file(path);
    if (holds_filter_arrays(*file)) return about_filters(path, depth);
    const bool is_layers = std::ranges::any_of(file->names(), is_layer_band) ||
                           Provenance::of_file(path).content() == Content::layers;
    return is_layers ? about_layers(*file) : about_features(path, observer);
  }
  const std::optional<FileFormat> format = format_of(path);
  if (std::ranges::count(type_of(Content::features).formats, format) > 0)
    return about_features(path, observer);
  if (format == FileFormat::partial) return about_journal(path);
  if (!extension_of(path).empty() && format != FileFormat::json) return about_filters(path, depth);
  return std::nullopt;
}

void write_columns(const std::string& features,
                   const std::function<void(const std::string&)>& write) {
  const std::unique_ptr<Features> file = open_features(features);
  const std::vector<LayerLayout>& layers = file->intact_record().recipe.layers;
  write("layer,band,channel,y,x\n");
  for (const LayerLayout& layer : layers) {
    for (int band = 0; const Extent3 extent : layer.bands) {
      for (int channel = 0; channel < extent.depth; ++channel) {
        const std::string start = text(csv_cell(layer.name), ',', band, ',', channel, ',');
        std::string lines;
        for (int y = 0; y < extent.height; ++y) {
          for (int x = 0; x < extent.width; ++x)
            lines += start + std::to_string(y) + ',' + std::to_string(x) + '\n';
        }
        write(lines);
      }
      ++band;
    }
  }
}

}  // namespace hmax
