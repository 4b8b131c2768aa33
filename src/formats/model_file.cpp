#include "formats/model_file.h"

#include <algorithm>
#include <filesystem>

#include "core/option_names.h"
#include "formats/builtin.h"
#include "formats/filter_file.h"
#include "formats/model_json.h"
#include "formats/provenance.h"
#include "model/doubts.h"
#include "model/validate.h"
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

/// `argument` is FILE or STAGE=FILE.
int stage_filled_by(const Model& model, const std::string& argument) {
  const auto named = std::ranges::find_if(
      model.stages, [&](const Stage& stage) { return argument.starts_with(stage.name + '='); });
  return named == model.stages.end() ? dictionary_stage(model)
                                     : static_cast<int>(named - model.stages.begin());
}

void use_dictionary(Model& model, const std::string& argument) {
  Stage& stage = model.stages[stage_filled_by(model, argument)];
  const bool is_named = argument.starts_with(stage.name + '=');
  with_context(option_name("dictionary", argument), [&] { stage.required_filter(); });
  stage.filter()->gabor.reset();
  stage.filter()->filters = argument.substr(is_named ? stage.name.size() + 1 : 0);
}

bool is_preset(const std::string& name) {
  return std::ranges::count(builtin_models(), name, &BuiltinFile::name) > 0;
}

void warn_of_idle_stage(const ModelRequest& request, const Model& model, int index,
                        const Notify& warn) {
  const std::string& name = model.stages[index].name;
  const std::string reason = text(" has no effect, as ", name, " is not run");
  for (const Setting& setting : request.settings) {
    if (setting.assignment.starts_with(name + '.')) warn(setting.assignment + reason);
  }
  for (const std::string& dictionary : request.dictionaries) {
    if (stage_filled_by(model, dictionary) == index)
      warn(option_name("dictionary", dictionary) + reason);
  }
}

void warn_of_stage(const ModelRequest& request, const Stage& stage, bool learns,
                   const Notify& warn) {
  const auto is_set = [&](const std::string& start) {
    return std::ranges::any_of(request.settings, [&](const Setting& setting) {
      return setting.assignment.starts_with(stage.name + '.' + start);
    });
  };
  if (!learns && is_set("learn."))
    warn(text("the settings ", stage.name, ".learn have no effect, as ", stage.name,
              " is not being learned"));
  for (const auto& [key, is_default, reason] : idle_settings(stage)) {
    if (!learns && key.starts_with("learn.")) continue;
    if (is_set(key + '=') || (!is_default && !is_preset(request.model)))
      warn(text(stage.name, '.', key, " has no effect: ", reason));
  }
  for (const std::string& doubt : doubts_about(stage))
    warn(text("stage ", stage.name, ": ", doubt));
}

void warn_of_other_settings(const Model& model, int stage, const Notify& warn) {
  const Filter& filter = *model.stages[stage].filter();
  const Provenance provenance(filter.bank->provenance);
  const auto* learned = provenance.record<FilterRecord>();
  if (learned == nullptr || learned->model.empty()) return;
  if (const auto difference =
          learned->model.difference_in_stages(StoredModel::identity_before(model, stage))) {
    warn(text(filter.filters, " was learned with ", *difference,
              "; its prototypes may suit this model badly, and `hmax learn` makes new ones"));
  }
}

}  // namespace

std::vector<std::string> preset_names() {
  return names_of(builtin_models());
}

Model read_model(const ModelRequest& request) {
  Model model = apply_settings(read_preset_or_file(request.model), request.settings);
  for (const std::string& dictionary : request.dictionaries) use_dictionary(model, dictionary);
  check_input(model.input);
  return model;
}

void warn_of_settings(const ModelRequest& request, const Model& model, const ModelUse& use,
                      const Notify& warn) {
  for (int s = 0; s < std::ssize(model.stages); ++s) {
    if (s == use.learned || std::ranges::count(use.stages, s) > 0) {
      warn_of_stage(request, model.stages[s], s == use.learned, warn);
    } else {
      warn_of_idle_stage(request, model, s, warn);
    }
  }
}

std::vector<std::string> files_read(const ModelRequest& request, const Model& model,
                                    std::span<const int> stages) {
  std::vector<std::string> files;
  if (!is_preset(request.model)) files.push_back(request.model);
  for (const int stage : model.needed_for(stages)) {
    if (const Filter* filter = model.stages[stage].filter()) files.push_back(filter->filters);
  }
  return files;
}

std::shared_ptr<const FilterBank> load_bank(const Stage& stage, std::optional<int> depth) {
  const Filter& filter = stage.required_filter();
  if (const std::optional<Gabor>& gabor = filter.gabor) {
    return std::make_shared<FilterBank>(
        with_context("stage " + stage.name, [&] { return make_gabor_bank(*gabor); }));
  }
  if (filter.filters.empty()) {
    throw UsageError(text("stage ", stage.name,
                          " has no filters: make them with `hmax learn --stage ", stage.name,
                          "`, then pass ", option_name("dictionary", stage.name + "=FILE")));
  }
  if (!filter.filters.starts_with(kBuiltin)) {
    if (std::error_code ignored;
        std::ranges::count(builtin_dictionaries(), filter.filters, &BuiltinFile::name) > 0 &&
        !std::filesystem::exists(filter.filters, ignored)) {
      throw UsageError(text("there is no file \"", filter.filters, "\"; did you mean \"", kBuiltin,
                            filter.filters, "\"?"));
    }
    return std::make_shared<FilterBank>(read_filters(filter.filters, depth));
  }
  const std::string name = filter.filters.substr(kBuiltin.size());
  const auto files = builtin_dictionaries();
  const auto file = std::ranges::find(files, name, &BuiltinFile::name);
  if (file == files.end()) {
    throw UsageError(
        text("there is no built-in dictionary \"", name, "\"; ", suggest(name, names_of(files))));
  }
  return std::make_shared<FilterBank>(
      read_filters_npz(std::as_bytes(std::span(file->bytes)), filter.filters));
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
