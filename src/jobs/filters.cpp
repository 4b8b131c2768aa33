#include "jobs/filters.h"

#include <algorithm>

#include "core/option_names.h"
#include "draw/filter_sheet.h"
#include "model/doubts.h"
#include "model/validate.h"
#include "model_files/filter_file.h"

namespace hmax {

namespace {

/// Whether `stored` has the same filters, and nothing about them that `bank` lacks.
bool loses_nothing(const FilterBank& stored, const FilterBank& bank) {
  const bool bare = stored.origins.empty() && !stored.is_whitened();
  return same_filters(stored, bank) && (bare || hash_of(stored) == hash_of(bank)) &&
         (stored.sources.empty() || stored.sources == bank.sources) &&
         (stored.provenance.empty() || stored.provenance == bank.provenance);
}

/// A file can have a stage that the model lacks.
int stage_for(const FiltersRequest& request, const Model& model) {
  const bool is_unknown = std::ranges::count(model.stages, request.stage, &Stage::name) == 0;
  const bool is_in_file =
      is_unknown && std::ranges::count(stages_in({request.file}), request.stage) > 0;
  return request.stage.empty() || is_in_file ? dictionary_stage(model) : model.find(request.stage);
}

/// All the banks of the source, unless the request or the output's format takes one.
Dictionary choose_filters(const FiltersRequest& request, const Stage& stage,
                          const std::string& source, int depth, Observer& observer) {
  if (source.empty()) return {{"", load_bank(stage, depth)}};
  const FilterSource file = find_filters(source);
  const std::vector<std::string> held =
      request.stage.empty() ? stages_in(file) : std::vector<std::string>();
  if (!held.empty() && holds_named_arrays(request.output)) return read_dictionary(file, depth);
  if (!held.empty()) {
    observer.note(text(source, " has the stages ", join(held), "; ", option_name("stage"),
                       " chooses another than the first"));
  }
  if (request.file.empty()) return {{stage.name, load_bank(stage, depth)}};
  return {{request.stage, std::make_shared<FilterBank>(read_filters(file, depth, request.stage))}};
}

/// Of a model that its caller holds, whose banks may be in no file.
Dictionary held_filters(const FiltersRequest& request, Model& model, int stage,
                        Observer& observer) {
  std::vector<int> stages = request.stage.empty() ? prototype_stages(model) : std::vector<int>();
  std::erase_if(stages, [&](int s) { return !model.stages[s].filter()->has_filters(); });
  if (stages.size() > 1 && !holds_named_arrays(request.output)) {
    observer.warn(text("only ", model.stages[stage].name, " is taken; ", option_name("stage"),
                       " chooses another"));
    stages.clear();
  }
  if (stages.empty()) stages = {stage};
  load_banks_for(model, stages, observer.warnings());
  Dictionary dictionary;
  for (const int s : stages)
    dictionary.push_back({model.stages[s].name, model.stages[s].required_filter().bank});
  return dictionary;
}

}  // namespace

Dictionary export_filters(const FiltersRequest& request, Observer& observer) {
  const FileFormat format = check_output_or_picture(request.output, Content::filters);
  const std::string& file = request.file;
  if (std::error_code ignored;
      std::ranges::count(preset_names(), file) > 0 && !std::filesystem::exists(file, ignored)) {
    throw UsageError(
        text("there is no file \"", file, "\"; for the preset, give ", option_name("model", file)));
  }
  Model model = read_model(request.model);
  const int stage = stage_for(request, model);
  if (!request.depth) load_banks_for(model, model.inputs_of(stage), observer.warnings());
  const int depth = request.depth ? *request.depth : input_type(model, stage).depth;
  if (file.empty()) {
    for (const std::string& doubt : doubts_about(model.stages[stage]))
      observer.warn(text("stage ", model.stages[stage].name, ": ", doubt));
  }
  const std::string& source = file.empty() ? model.stages[stage].required_filter().filters : file;
  Dictionary dictionary =
      request.model.held ? held_filters(request, model, stage, observer)
                         : choose_filters(request, model.stages[stage], source, depth, observer);

  protect_inputs(request.output, files_read(request.model, model, model.inputs_of(stage)));
  if (!is_kept_by(request.output, dictionary, loses_nothing)) {
    protect_inputs(request.output, {&source, 1});
    protect_costly_output(request.output, request.existing);
  }
  if (std::error_code missing;
      !request.model.held && std::filesystem::equivalent(source, request.output, missing))
    return dictionary;
  observer.stop_if_cancelled();
  if (format == FileFormat::png) {
    const std::string own = text(model.stages[stage].name, " filters of ", request.model.model);
    draw_filter_sheet(*dictionary.front().bank, model, stage, file.empty() ? own : file,
                      request.output);
  } else {
    write_dictionary(dictionary, request.output, observer.warnings());
  }
  return dictionary;
}

}  // namespace hmax
