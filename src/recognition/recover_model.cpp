#include "recognition/recover_model.h"

#include <algorithm>

#include "core/option_names.h"
#include "model/layer_type.h"
#include "model_files/model_file.h"

namespace hmax {
namespace {

/// `places` are the files to try, in order. Those that are read are added to `files`.
std::shared_ptr<const FilterBank> find_bank(Stage stage, int depth, const FeatureRecord& record,
                                            const Dictionary& at_hand,
                                            const std::vector<std::string>& places,
                                            std::vector<std::string>& files) {
  const auto wanted = std::ranges::find(record.recipe.model.banks, stage.name, &BankRecord::stage);
  const auto is_wanted = [&](const FilterBank& bank) {
    return wanted != record.recipe.model.banks.end() && hash_of(bank) == wanted->hash;
  };
  for (const StageFilters& held : at_hand) {
    if (is_wanted(*held.bank)) return held.bank;
  }
  std::string cause;
  for (const std::string& place : places) {
    if (place.empty()) {
      cause = "they were learned in memory, and have to be saved first";
      continue;
    }
    stage.filter()->filters = files.emplace_back(place);
    try {
      auto bank = load_bank(stage, depth);
      if (is_wanted(*bank)) return bank;
      if (cause.empty()) cause = place + " holds others";
    } catch (const UsageError& error) {
      if (cause.empty()) cause = error.what();
    }
  }
  throw UsageError(text("the filters that ", stage.name, " had are needed, but ", cause,
                        "; name their file with ", option_name("dictionary", "[STAGE=]FILE")));
}

}  // namespace

Model recover_model(const Features& features, const std::string& layer,
                    const std::vector<std::string>& dictionaries, const Dictionary& at_hand) {
  const FeatureRecord record = feature_record(features.provenance, features.name);
  std::vector<std::string> files;
  const auto find = [&](const Model& model, int s) -> std::shared_ptr<const FilterBank> {
    if (std::ranges::count(model.needed_for(find_stages(model, {layer})), s) == 0) return nullptr;
    const Stage& stage = model.stages[s];
    const int depth = input_type(model, s).depth;
    if (stage.filter()->is_generated()) return load_bank(stage, depth);
    const std::string& was = stage.filter()->filters;
    std::vector places{with_changes(model, {}, dictionaries).stages[s].filter()->filters};
    if (places[0] == was && !was.empty() && !is_builtin(was))
      places.insert(places.begin(), (std::filesystem::path(record.directory) / was).string());
    return find_bank(stage, depth, record, at_hand, places, files);
  };
  try {
    const Model model = restore(record.recipe.model, find);
    Model needed = Submodel(model, find_stages(model, {layer})).model;
    needed.files = std::move(files);
    return needed;
  } catch (const UsageError& error) {
    throw UsageError(text(features.name, ": ", error.what()));
  }
}

}  // namespace hmax
