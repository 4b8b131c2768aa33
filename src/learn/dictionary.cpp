#include "learn/dictionary.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "model/validate.h"
#include "model_files/filter_record.h"
#include "model_files/model_json.h"
#include "sources/containers/stack.h"

namespace hmax {
namespace {

namespace fs = std::filesystem;

std::vector<int> stages_to_learn(const LearnRequest& request, const Model& model,
                                 Observer& observer) {
  if (!request.stage.empty()) return {model.find(request.stage)};
  std::vector<int> stages = prototype_stages(model);
  if (stages.empty()) return {dictionary_stage(model)};
  if (stages.size() > 1 && format_of(request.output.path) == FileFormat::txt) {
    stages.resize(1);
    observer.warn(text(request.output.path, ": a text file holds one stage, so only ",
                       model.stages[stages[0]].name, " is learned; .npz and .mat hold them all"));
  }
  return stages;
}

/// Whether it needs another of the `learned` stages.
bool is_deep(const Model& model, int stage, std::span<const int> learned) {
  const std::vector<int> needed = model.needed_for(model.inputs_of(stage));
  return std::ranges::find_first_of(needed, learned) != needed.end();
}

/// The model, with the request's learning settings and with no filters in the stages to learn.
Model model_to_fill(const LearnRequest& request, const Model& plain, std::span<const int> stages) {
  std::vector<Setting> settings;
  for (const int stage : stages) {
    plain.stages[stage].required_filter();
    if (is_deep(plain, stage, stages)) continue;
    const auto set = [&](const std::string& key, const std::string& value) {
      settings.push_back({text(plain.stages[stage].name, ".learn.", key, '=', value), key});
    };
    if (request.count) set("count", text(*request.count));
    if (!request.sizes.empty()) set("sizes", join(request.sizes, ","));
    if (!request.method.empty()) set("method", request.method);
  }
  Model model = with_changes(plain, settings);
  for (const int stage : stages) model.stages[stage].filter()->use_file("");
  return model;
}

FilterRecord record_of(const Model& model, int stage, std::uint64_t seed) {
  return {record_before(model, stage), model.stages[stage].name,
          dump_json(model_to_json(model)["stages"][stage]["learn"]), seed};
}

}  // namespace

Unlearned::Unlearned(const Model& plain, const LearnRequest& request, Observer& observer)
    : stages(stages_to_learn(request, plain, observer)) {
  model = model_to_fill(request, plain, stages);
  load_banks_for(model, model.inputs_of(stages.front()), observer.warnings());
  warn_of_settings(model, stages, stages, observer.warnings());
}

bool Unlearned::surely_differs(const fs::path& file, std::uint64_t seed) const {
  const int stage = stages.front();
  FilterBank stored;
  try {
    stored = read_filters({file.string()}, input_type(model, stage).depth);
  } catch (const UsageError&) {
    return true;
  }
  if (stored.size() != model.stages[stage].filter()->learn.count) return true;
  const auto earlier = learned_record(stored.provenance);
  return earlier &&
         (earlier->seed != seed || earlier->model.difference(record_of(model, stage, seed).model));
}

LearnReport learn_stages(const Unlearned& unlearned, ImageSource& images,
                         const LearnRequest& request, Observer& observer) {
  LearnReport report{unlearned.model};
  Model& model = report.model;
  model.spec = {model.spec.name};  // Its settings have had their effect.
  const std::vector<int>& stages = unlearned.stages;
  std::set<std::int64_t> used;
  std::map<std::int64_t, Refusal> refused;
  for (const int stage : stages) {
    const std::string& name = model.stages[stage].name;
    if (stages.size() > 1) observer.note("learning " + name);
    Learned learned;
    try {
      load_banks_for(model, model.inputs_of(stage), observer.warnings());
      learned = learn_filters(model, stage, images, request.seed, request.device, observer);
    } catch (const UsageError& error) {
      if (!is_deep(model, stage, stages)) throw;
      observer.warn(text(name, " was not learned: ", error.what()));
      continue;
    }
    FilterRecord record = record_of(model, stage, request.seed);
    for (const std::int64_t i : learned.images) {
      const std::string image = with_dataset(images.name(i), request.inputs.stack.dataset);
      record.images.push_back(
          request.inputs.empty() ? image : portable_name(fs::absolute(image).lexically_normal()));
    }
    learned.bank.provenance = to_text(record);
    model.stages[stage].filter()->bank = std::make_shared<FilterBank>(std::move(learned.bank));
    report.dictionary.push_back({name, model.stages[stage].filter()->bank});
    report.device = learned.device;
    used.insert(learned.images.begin(), learned.images.end());
    for (const Refusal& refusal : learned.refused) refused.emplace(refusal.index, refusal);
  }
  report.images = std::ssize(used);
  for (const auto& [index, refusal] : refused) report.refused.push_back(refusal);
  return report;
}

}  // namespace hmax
