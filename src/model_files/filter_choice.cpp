#include "model_files/filter_choice.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/option_names.h"
#include "model/doubts.h"
#include "model/validate.h"

namespace hmax {
namespace {

/// A file can have a stage that the model lacks.
int stage_for(const FiltersRequest& request, const Model& model) {
  const bool is_unknown = std::ranges::count(model.stages, request.stage, &Stage::name) == 0;
  const bool is_in_file =
      is_unknown && std::ranges::count(stages_in({request.file}), request.stage) > 0;
  return request.stage.empty() || is_in_file ? dictionary_stage(model) : model.find(request.stage);
}

std::string only_one(const std::vector<std::string>& stages) {
  return text("of the stages ", join(stages), ", only ", stages[0], " is taken; ",
              option_name("stage"), " chooses another");
}

/// All the banks of a file, unless the request or the output's format takes one.
Dictionary filters_in_file(const FiltersRequest& request, int depth, Observer& observer) {
  const FilterSource file = find_filters(request.file);
  if (const auto held = stages_in(file); request.stage.empty() && !held.empty()) {
    if (holds_named_arrays(request.output.path)) return read_dictionary(file, depth);
    observer.warn(only_one(held));
  }
  return {{request.stage, std::make_shared<FilterBank>(read_filters(file, depth, request.stage))}};
}

/// Likewise those of a stage, and of the others whose prototypes are at hand or in the same file.
Dictionary filters_of(const Model& model, int stage, const FiltersRequest& request, int depth,
                      Observer& observer) {
  const std::string& source = model.stages[stage].required_filter().filters;
  std::vector<std::string> names(1, model.stages[stage].name);
  for (const int other : request.stage.empty() ? prototype_stages(model) : std::vector<int>()) {
    const Filter& filter = *model.stages[other].filter();
    const bool goes_along =
        filter.bank || is_builtin(filter.filters) || (!source.empty() && filter.filters == source);
    if (other != stage && goes_along) names.push_back(model.stages[other].name);
  }
  if (names.size() > 1 && !holds_named_arrays(request.output.path)) {
    observer.warn(only_one(names));
    names.erase(names.begin() + 1, names.end());
  }
  Dictionary dictionary;
  for (const std::string& name : names) {
    const Stage& own = model.stages[model.find(name)];
    FilterBank bank = own.filter()->bank ? *own.filter()->bank : *load_bank(own, depth);
    if (own.filter()->is_generated() && names.size() == 1)  // The file is quickly made again.
      bank.provenance = dump_json(start_record(Content::generated_filters));
    dictionary.push_back({name, std::make_shared<FilterBank>(std::move(bank))});
  }
  return dictionary;
}

}  // namespace

ChosenFilters choose_filters(Model& model, const FiltersRequest& request, Observer& observer) {
  const std::string& file = request.file;
  if (std::error_code ignored;
      std::ranges::count(preset_names(), file) > 0 && !std::filesystem::exists(file, ignored)) {
    throw UsageError(
        text("there is no file \"", file, "\"; for the preset, give ", option_name("model", file)));
  }
  const int stage = stage_for(request, model);
  if (!request.depth) load_banks_for(model, model.inputs_of(stage), observer.warnings());
  const int depth = request.depth ? *request.depth : input_type(model, stage).depth;
  if (!file.empty()) return {filters_in_file(request, depth, observer), stage, file};
  for (const std::string& doubt : doubts_about(model.stages[stage]))
    observer.warn(text("stage ", model.stages[stage].name, ": ", doubt));
  return {filters_of(model, stage, request, depth, observer), stage,
          model.stages[stage].filter()->filters};
}

}  // namespace hmax
