#include "model_files/model_file.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/option_names.h"
#include "model/doubts.h"
#include "model/generated_filters.h"
#include "model/validate.h"
#include "model_files/builtin.h"
#include "model_files/filter_record.h"
#include "model_files/model_json.h"
#include "system/json_fields.h"
#include "system/json_file.h"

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

bool is_preset(const std::string& name) {
  return std::ranges::count(builtin_models(), name, &BuiltinFile::name) > 0;
}

Json read_document(const std::string& name) {
  const auto presets = builtin_models();
  if (const auto it = std::ranges::find(presets, name, &BuiltinFile::name); it != presets.end())
    return parse_json(it->bytes, name);
  const std::filesystem::path path(name);
  std::error_code ignored;
  if (!path.has_extension() && !path.has_parent_path() && !is_regular_file(path, ignored)) {
    throw UsageError(
        text("there is no preset or model file \"", name, "\"; ", suggest(name, preset_names())));
  }
  if (holds_named_arrays(path)) {
    throw UsageError(text(name, ": a model is a preset or a JSON file; prototypes are given with ",
                          option_name("dictionary", name)));
  }
  Json json = read_json(path);
  if (!member(json, "stages").is_array()) return json;
  for (Json& stage : json["stages"]) {
    const Json& filters = member(stage, "filters");
    if (!filters.is_string()) continue;
    const std::string file = plain_text(filters);
    if (!file.empty() && !is_builtin(file)) stage["filters"] = (path.parent_path() / file).string();
  }
  return json;
}

Model model_of_document(const Json& json, const std::string& name, std::vector<std::string>& chain);

/// Adds the name, and those of all that it extends, to `chain`.
Model read_preset_or_file(const std::string& name, std::vector<std::string>& chain) {
  constexpr std::size_t kLongestChain = 32;
  if (chain.size() == kLongestChain)
    throw UsageError(text("over ", kLongestChain, " models extend each other"));
  for (const std::string& earlier : chain) {
    if (std::error_code missing;
        !is_preset(name) && std::filesystem::equivalent(earlier, name, missing))
      throw UsageError(name + " extends itself");
  }
  chain.push_back(name);
  return model_of_document(read_document(name), name, chain);
}

Model model_of_document(const Json& json, const std::string& name,
                        std::vector<std::string>& chain) {
  return with_context(name, [&] {
    if (!json.contains("extends")) return model_from_json(json);
    const Model base = with_context("extends", [&] {
      const std::string given = string().read(json["extends"]);
      const std::filesystem::path file = std::filesystem::path(name).parent_path() / given;
      std::error_code missing;
      const bool is_file = !is_preset(given) && (file.has_extension() || exists(file, missing));
      return read_preset_or_file(is_file ? file.string() : given, chain);
    });
    return model_from_json(extended(model_to_json(base), json));
  });
}

/// The option and the cause, without the path to the key, which the user has just typed.
std::string blame(const Setting& setting, std::string cause) {
  const std::string& assignment = setting.assignment;
  for (const std::string& key :
       split("stages." + assignment.substr(0, assignment.find('=')), '.')) {
    if (cause.starts_with(key + ": ")) cause.erase(0, key.size() + 2);
  }
  return text(setting.option.empty() ? assignment : option_name(setting.option), ": ", cause);
}

/// Settings are checked together, since one may need another. The error names the first setting
/// that causes it.
Model apply_settings(const Model& model, const std::vector<Setting>& settings) {
  if (settings.empty()) return model;
  Json json = model_to_json(model);
  Model result;
  std::string cause;
  const Setting* culprit = nullptr;
  for (const Setting& setting : settings) {
    with_context(setting.assignment, [&] { apply_setting(json, setting.assignment); });
    try {
      result = model_from_json(json);
      cause.clear();
      culprit = nullptr;
    } catch (const UsageError& error) {
      if (cause != error.what()) culprit = &setting;
      cause = error.what();
      // Later settings look names up.
      if (setting.assignment.find(".name=") != std::string::npos) break;
    }
  }
  if (culprit != nullptr) throw UsageError(blame(*culprit, cause));
  return result;
}

void keep_banks(const Model& before, Model& changed) {
  for (std::size_t s = 0; s < before.stages.size(); ++s) {
    const Filter* old = before.stages[s].filter();
    Filter* now = changed.stages[s].filter();
    if (old != nullptr && now != nullptr && !old->is_generated() && !now->is_generated() &&
        old->filters == now->filters) {
      now->bank = old->bank;
    }
  }
}

/// What a spec's dictionary does with FILE or STAGE=FILE.
struct Filling {
  Filling(const Model& model, const std::string& argument) : file(argument) {
    const auto named = std::ranges::find_if(
        model.stages, [&](const Stage& stage) { return argument.starts_with(stage.name + '='); });
    is_named = named != model.stages.end();
    if (is_named) {
      file.erase(0, named->name.size() + 1);
      stages = {static_cast<int>(named - model.stages.begin())};
      return;
    }
    const std::vector<int> candidates = prototype_stages(model);
    const std::vector<std::string> held =
        candidates.size() > 1 ? stages_in(find_filters(file)) : std::vector<std::string>();
    std::ranges::copy_if(candidates, std::back_inserter(stages), [&](int stage) {
      return std::ranges::count(held, model.stages[stage].name) > 0;
    });
    if (stages.empty()) stages = {dictionary_stage(model)};
  }

  std::string file;
  std::vector<int> stages;
  bool is_named = false;
};

/// A file of several stages leaves those alone that an argument names.
void use_dictionaries(Model& model, const std::vector<std::string>& arguments) {
  std::set<int> named;
  for (const std::string& argument : arguments) {
    const Filling filling(model, argument);
    for (const int stage : filling.stages) {
      if (filling.stages.size() > 1 && named.contains(stage)) continue;
      if (filling.is_named) named.insert(stage);
      with_context(option_name("dictionary", argument),
                   [&] { model.stages[stage].required_filter(); });
      model.stages[stage].filter()->use_file(filling.file);
    }
  }
}

void warn_of_idle_stage(const Model& model, int index, const Notify& warn) {
  const std::string& name = model.stages[index].name;
  const std::string reason = text(" has no effect, as ", name, " is not run");
  for (const Setting& setting : model.spec.settings) {
    if (setting.assignment.starts_with(name + '.')) warn(setting.assignment + reason);
  }
  for (const std::string& dictionary : model.spec.dictionaries) {
    if (Filling(model, dictionary).stages == std::vector{index})
      warn(option_name("dictionary", dictionary) + reason);
  }
}

void warn_of_stage(const ModelSpec& spec, const Stage& stage, bool learns, const Notify& warn) {
  const auto is_set = [&](const std::string& start) {
    return std::ranges::any_of(spec.settings, [&](const Setting& setting) {
      return setting.assignment.starts_with(stage.name + '.' + start);
    });
  };
  if (!learns && is_set("learn."))
    warn(text("the settings ", stage.name, ".learn have no effect, as ", stage.name,
              " is not being learned"));
  for (const auto& [key, is_default, reason] : idle_settings(stage)) {
    if (!learns && key.starts_with("learn.")) continue;
    if (is_set(key + '=') || (!is_default && !is_preset(spec.name)))
      warn(text(stage.name, '.', key, " has no effect: ", reason));
  }
  for (const std::string& doubt : doubts_about(stage))
    warn(text("stage ", stage.name, ": ", doubt));
}

void warn_of_other_settings(const Model& model, int stage, const Notify& warn) {
  const Filter& filter = *model.stages[stage].filter();
  const auto learned = learned_record(filter.bank->provenance);
  if (!learned || learned->model.identity == "null") return;
  if (const auto difference = learned->model.difference_in_stages(record_before(model, stage))) {
    warn(text(filter.filters, " was learned with ", *difference,
              "; its prototypes may suit this model badly, and `hmax learn` makes new ones"));
  }
}

}  // namespace

std::vector<std::string> preset_names() {
  return names_of(builtin_models());
}

Model load(const ModelSpec& spec) {
  std::vector<std::string> chain;
  const std::string& name = spec.name;
  Model model = spec.document.empty()
                    ? read_preset_or_file(name, chain)
                    : model_of_document(parse_json(spec.document, name), name, chain);
  std::erase_if(chain, is_preset);
  model.spec.name = name;
  model.files = std::move(chain);
  return with_changes(model, spec.settings, spec.dictionaries);
}

Model with_changes(const Model& model, const std::vector<Setting>& settings,
                   const std::vector<std::string>& dictionaries) {
  Model changed = apply_settings(model, settings);
  keep_banks(model, changed);
  use_dictionaries(changed, dictionaries);
  check_input(changed.input);
  changed.files = model.files;
  changed.spec = model.spec;
  std::ranges::copy(settings, std::back_inserter(changed.spec.settings));
  std::ranges::copy(dictionaries, std::back_inserter(changed.spec.dictionaries));
  return changed;
}

void warn_of_settings(const Model& model, std::span<const int> wanted, std::span<const int> learned,
                      const Notify& warn) {
  const std::vector<int> running = model.needed_for(wanted);
  for (int s = 0; s < std::ssize(model.stages); ++s) {
    if (std::ranges::count(running, s) > 0) {
      warn_of_stage(model.spec, model.stages[s], std::ranges::count(learned, s) > 0, warn);
    } else {
      warn_of_idle_stage(model, s, warn);
    }
  }
}

std::vector<std::string> files_read(const Model& model, std::span<const int> stages) {
  std::vector<std::string> files = model.files;
  for (const int stage : model.needed_for(stages)) {
    if (const Filter* filter = model.stages[stage].filter()) files.push_back(filter->filters);
  }
  return files;
}

bool is_builtin(const std::string& filters) {
  return filters.starts_with(kBuiltin);
}

FilterSource find_filters(const std::string& given) {
  const auto files = builtin_dictionaries();
  if (!is_builtin(given)) {
    if (std::error_code ignored; std::ranges::count(files, given, &BuiltinFile::name) > 0 &&
                                 !std::filesystem::exists(given, ignored)) {
      throw UsageError(
          text("there is no file \"", given, "\"; did you mean \"", kBuiltin, given, "\"?"));
    }
    return {given};
  }
  const std::string name = given.substr(kBuiltin.size());
  const auto file = std::ranges::find(files, name, &BuiltinFile::name);
  if (file == files.end()) {
    throw UsageError(
        text("there is no built-in dictionary \"", name, "\"; ", suggest(name, names_of(files))));
  }
  return {given, std::as_bytes(std::span(file->bytes))};
}

std::shared_ptr<const FilterBank> load_bank(const Stage& stage, int depth) {
  const Filter& filter = stage.required_filter();
  if (filter.is_generated()) {
    return std::make_shared<FilterBank>(
        with_context("stage " + stage.name, [&] { return generate_filters(filter, depth); }));
  }
  if (filter.filters.empty()) {
    throw UsageError(text("stage ", stage.name,
                          " has no filters: make them with `hmax learn --stage ", stage.name,
                          "`, then pass ", option_name("dictionary", stage.name + "=FILE")));
  }
  if (filter.channels != ChannelUse::together) depth = 1;
  return std::make_shared<FilterBank>(
      read_filters(find_filters(filter.filters), depth, stage.name));
}

void load_banks_for(Model& model, std::span<const int> stages, const Notify& warn) {
  for (const int stage : model.needed_for(stages)) {
    Filter* filter = model.stages[stage].filter();
    const bool missing = filter != nullptr && !filter->bank;
    if (missing) filter->bank = load_bank(model.stages[stage], input_type(model, stage).depth);
    layer_type(model, stage);
    if (missing) warn_of_other_settings(model, stage, warn);
  }
}

}  // namespace hmax
