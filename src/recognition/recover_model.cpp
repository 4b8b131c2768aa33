#include "recognition/recover_model.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/option_names.h"
#include "model/layer_type.h"
#include "model_files/model_file.h"
#include "model_files/model_json.h"

namespace hmax {
namespace {

/// `places` are the files to try, in order.
std::shared_ptr<const FilterBank> find_bank(Stage stage, int depth, const FeatureRecord& record,
                                            const Dictionary& at_hand,
                                            const std::vector<std::string>& places) {
  const auto wanted = std::ranges::find(record.recipe.banks, stage.name, &BankRecord::stage);
  const auto is_wanted = [&](const FilterBank& bank) {
    return wanted != record.recipe.banks.end() && hash_of(bank) == wanted->hash;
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
    stage.filter()->filters = place;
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

Model recover_model(const FeatureFile& features, const std::string& layer,
                    const std::vector<std::string>& dictionaries, const Dictionary& at_hand) {
  const FeatureRecord& record = features.provenance.features(features.name);
  try {
    const Model stored = model_from_json(record.recipe.model.json());
    const std::array wanted{stored.find(layer)};
    Model model = changed_model(stored, {.dictionaries = dictionaries});
    for (const int s : model.needed_for(wanted)) {
      Filter* filter = model.stages[s].filter();
      if (filter == nullptr) continue;
      const int depth = input_type(model, s).depth;
      if (filter->is_generated()) {
        filter->bank = load_bank(model.stages[s], depth);
        continue;
      }
      std::vector places{filter->filters};
      if (filter->filters == stored.stages[s].filter()->filters && !filter->filters.empty() &&
          !is_builtin(filter->filters))
        places.insert(places.begin(), std::filesystem::path(record.directory) / filter->filters);
      filter->bank = find_bank(model.stages[s], depth, record, at_hand, places);
    }
    return Submodel(model, wanted).model;
  } catch (const UsageError& error) {
    throw UsageError(text(features.name, ": ", error.what()));
  }
}

}  // namespace hmax
