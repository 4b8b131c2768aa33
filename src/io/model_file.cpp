#include "io/model_file.h"

#include <algorithm>
#include <filesystem>

#include "io/builtin.h"
#include "io/filter_file.h"
#include "io/json_fields.h"
#include "io/json_file.h"
#include "io/model_json.h"

namespace hmax {
namespace {

constexpr std::string_view kBuiltin = "builtin:";

std::vector<std::string> names_of(std::span<const BuiltinFile> files) {
  std::vector<std::string> names;
  for (const BuiltinFile& file : files) names.emplace_back(file.name);
  std::ranges::sort(names);
  return names;
}

template <class Read>
auto with_context(const std::string& context, Read read) {
  try {
    return read();
  } catch (const UsageError& error) {
    throw UsageError(text(context, ": ", error.what()));
  }
}

Model read_preset_or_file(const std::string& name) {
  const auto presets = builtin_models();
  if (const auto it = std::ranges::find(presets, name, &BuiltinFile::name); it != presets.end()) {
    return model_from_json(parse_json(it->bytes, name));
  }
  const std::filesystem::path path(name);
  std::error_code ignored;
  if (!path.has_extension() && !path.has_parent_path() && !is_regular_file(path, ignored)) {
    throw UsageError(
        text("there is no preset or model file \"", name, "\"; ", suggest(name, preset_names())));
  }
  const Json json = read_json(path);
  Model model = with_context(name, [&] { return model_from_json(json); });
  for (Stage& stage : model.stages) {
    Filter* filter = stage.filter();
    if (filter != nullptr && !filter->filters.empty() && !filter->filters.starts_with(kBuiltin)) {
      filter->filters = path.parent_path() / filter->filters;
    }
  }
  return model;
}

/// Settings are checked together, since one may need another. The error names the first setting
/// that causes it.
Model apply_settings(const Model& model, const std::vector<std::string>& settings) {
  if (settings.empty()) return model;
  Json json = model_to_json(model);
  Model result;
  std::string cause;
  std::string culprit;
  for (const std::string& setting : settings) {
    with_context(setting, [&] { apply_setting(json, setting); });
    try {
      result = model_from_json(json);
      cause.clear();
    } catch (const UsageError& error) {
      if (cause != error.what()) culprit = setting;
      cause = error.what();
      if (setting.find(".name=") != std::string::npos) break;  // Later settings look names up.
    }
  }
  if (cause.empty()) return result;
  constexpr std::string_view kStages = "stages: ";
  throw UsageError(
      text(culprit, ": ", cause.substr(cause.starts_with(kStages) ? kStages.size() : 0)));
}

void use_dictionary(Model& model, const std::string& argument) {
  const auto named = std::ranges::find_if(
      model.stages, [&](const Stage& stage) { return argument.starts_with(stage.name + '='); });
  const bool is_named = named != model.stages.end();
  Stage& stage = is_named ? *named : model.stages[dictionary_stage(model)];
  if (stage.filter() == nullptr) {
    throw UsageError(text("--dictionary ", argument, ": ", stage.name, " is not a filter stage"));
  }
  stage.filter()->gabor.reset();
  stage.filter()->filters = argument.substr(is_named ? stage.name.size() + 1 : 0);
}

/// The first setting in which a dictionary's stages differ from the model's, or nothing.
std::string first_difference(const Json& learned, const Json& now) {
  if (!learned.is_array() || learned.size() != now.size()) return "a different list of stages";
  for (std::size_t i = 0; i < now.size(); ++i) {
    for (const auto& [key, value] : now[i].items()) {
      if (key == "name" || !learned[i].contains(key) || learned[i][key] == value) continue;
      const std::string stage = now[i]["name"];
      if (key == "filters") return text("other ", stage, " filters");
      return text(stage, '.', key, '=', learned[i][key], ", not ", value);
    }
  }
  return "";
}

void warn_of_other_settings(const Model& model, int stage, const Notify& warn) {
  const Filter& filter = *model.stages[stage].filter();
  if (filter.bank->provenance.empty()) return;
  Json provenance;
  try {
    provenance = parse_json(filter.bank->provenance, filter.filters);
  } catch (const UsageError&) {
    return;  // Other programs may put any text there.
  }
  const Json::json_pointer stages("/model/stages");
  if (!provenance.contains(stages)) return;
  const std::string difference =
      first_difference(provenance[stages], model_identity(model, stage)["stages"]);
  if (difference.empty()) return;
  warn(text(filter.filters, " was learned with ", difference,
            "; its prototypes may suit this model badly, and `hmax learn` makes new ones"));
}

}  // namespace

std::vector<std::string> preset_names() {
  return names_of(builtin_models());
}

Model read_model(const ModelRequest& request) {
  Model model = apply_settings(read_preset_or_file(request.model), request.settings);
  for (const std::string& dictionary : request.dictionaries) use_dictionary(model, dictionary);
  return model;
}

std::shared_ptr<const FilterBank> load_bank(const Stage& stage, std::optional<int> depth) {
  const Filter* filter = stage.filter();
  if (filter == nullptr) throw UsageError(text(stage.name, " is not a filter stage"));
  if (const std::optional<Gabor>& gabor = filter->gabor) {
    return std::make_shared<FilterBank>(
        with_context("stage " + stage.name, [&] { return make_gabor_bank(*gabor); }));
  }
  if (filter->filters.empty()) {
    throw UsageError(text("stage ", stage.name,
                          " has no filters: make them with `hmax learn --stage ", stage.name,
                          "`, then pass --dictionary ", stage.name, "=FILE"));
  }
  if (!filter->filters.starts_with(kBuiltin)) {
    return std::make_shared<FilterBank>(read_filters(filter->filters, depth));
  }
  const std::string name = filter->filters.substr(kBuiltin.size());
  const auto files = builtin_dictionaries();
  const auto file = std::ranges::find(files, name, &BuiltinFile::name);
  if (file == files.end()) {
    throw UsageError(
        text("there is no built-in dictionary \"", name, "\"; ", suggest(name, names_of(files))));
  }
  return std::make_shared<FilterBank>(
      read_filters_npz(std::as_bytes(std::span(file->bytes)), filter->filters));
}

void load_banks(Model& model, const Notify& warn) {
  for (int s = 0; s < std::ssize(model.stages); ++s) {
    Filter* filter = model.stages[s].filter();
    if (filter == nullptr || filter->bank) continue;
    const int depth = s == 0 ? 1 : validate(model.through(s - 1)).back().depth;
    filter->bank = load_bank(model.stages[s], depth);
    validate(model.through(s));
    warn_of_other_settings(model, s, warn);
  }
  validate(model);
}

int dictionary_stage(const Model& model) {
  for (int s = 1; s < std::ssize(model.stages); ++s) {
    const bool reads_pixels = std::holds_alternative<Pyramid>(model.stages[s - 1].operation);
    if (model.stages[s].filter() != nullptr && !reads_pixels) return s;
  }
  throw UsageError("the model has no dictionary stage; name the filter stage that you mean");
}

Json model_identity(const Model& model, int end) {
  Json json = model_to_json(model.through(end - 1));
  json.erase("description");
  for (int s = 0; s < end; ++s) {
    const Filter* filter = model.stages[s].filter();
    if (filter == nullptr) continue;
    Json& stage = json["stages"][s];
    stage.erase("gabor");
    stage.erase("learn");
    stage["filters"] = hash_of(*filter->bank);
  }
  return json;
}

}  // namespace hmax
