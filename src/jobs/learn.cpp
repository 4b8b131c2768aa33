#include "jobs/learn.h"

#include <nlohmann/json.hpp>

#include "formats/filter_file.h"
#include "formats/model_json.h"
#include "model/validate.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

ModelRequest with_learning_settings(const LearnRequest& request, const Stage& stage) {
  stage.required_filter();
  ModelRequest model = request.model;
  const auto set = [&](const std::string& key, const std::string& value) {
    model.settings.push_back({text(stage.name, ".learn.", key, '=', value), key});
  };
  if (request.count) set("count", text(*request.count));
  if (!request.sizes.empty()) set("sizes", join(request.sizes, ","));
  if (!request.method.empty()) set("method", request.method);
  return model;
}

/// Whether the output can be seen to differ without learning anything.
bool surely_differs(const fs::path& output, const Model& model, int stage,
                    const FilterRecord& wanted) {
  FilterBank stored;
  try {
    stored = read_filters(output, input_type(model, stage).depth);
  } catch (const UsageError&) {
    return true;
  }
  if (stored.size() != model.stages[stage].filter()->learn.count) return true;
  const Provenance provenance(stored.provenance);
  const auto* earlier = provenance.record<FilterRecord>();
  return earlier != nullptr &&
         (earlier->seed != wanted.seed || earlier->model.difference(wanted.model));
}

}  // namespace

Learned learn(const LearnRequest& request, Observer& observer) {
  check_output(request.output, type_of(Content::filters).formats);
  const Model plain = read_model(request.model);
  const int stage = request.stage.empty() ? dictionary_stage(plain) : plain.find(request.stage);
  Model model = read_model(with_learning_settings(request, plain.stages[stage]));
  load_banks_for(model, model.inputs_of(stage), observer.warnings());
  warn_of_settings(request.model, model, {model.needed_for(model.inputs_of(stage)), stage},
                   observer.warnings());
  protect_inputs(request.output, files_read(request.model, model, model.inputs_of(stage)));
  protect_inputs(request.output, request.inputs.lists);
  protect_inputs(request.output, request.inputs.inputs);
  const std::unique_ptr<ImageSource> images = open_images(request.inputs, observer);

  FilterRecord record{StoredModel::identity_before(model, stage), model.stages[stage].name,
                      dump_json(model_to_json(model)["stages"][stage]["learn"]), request.seed};
  const auto is_in_the_way = [&] {
    std::error_code missing;
    return request.existing == Existing::keep && fs::file_size(request.output, missing) > 0 &&
           !missing;
  };
  const auto refuse = [&] { refuse_to_replace(request.output, "does not hold these prototypes"); };
  if (is_in_the_way() && surely_differs(request.output, model, stage, record)) refuse();

  Learned learned = learn_filters(model, stage, *images, request.seed, request.device, observer);
  for (const std::int64_t i : learned.images)
    record.images.push_back(fs::absolute(images->name(i)).lexically_normal());
  learned.bank.provenance = to_text(record);
  if (is_in_the_way() && !holds_filters(request.output, learned.bank)) refuse();
  write_filters(learned.bank, request.output, observer.warnings());
  write_failures(request.output, learned.refused);
  return learned;
}

}  // namespace hmax
