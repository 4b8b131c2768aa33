#include "model_files/held_model.h"

#include "hmax/error.h"

namespace hmax {
namespace {

bool is_own(const Filter* filter) {
  return filter != nullptr && filter->has_filters() && !filter->is_generated() &&
         !is_builtin(filter->filters);
}

}  // namespace

ModelRequest hold_model(ModelRequest request, const Notify& warn) {
  Model model = read_model(request);
  for (int s = 0; s < std::ssize(model.stages); ++s) {
    const Filter* filter = model.stages[s].filter();
    if (!is_own(filter)) continue;
    try {
      load_banks_for(model, {&s, 1}, warn);
    } catch (const UsageError&) {
      const auto names_it = [&](const std::string& given) {
        return given.ends_with(filter->filters);
      };
      if (std::ranges::any_of(request.dictionaries, names_it)) throw;
    }
  }
  request.held = std::move(model);
  return request;
}

ModelRequest with_settings(ModelRequest request, const std::vector<Setting>& settings) {
  request.held = changed_model(read_model(request), {.settings = settings});
  request.settings.insert(request.settings.end(), settings.begin(), settings.end());
  return request;
}

Dictionary own_banks(const Model& model) {
  Dictionary banks;
  for (const Stage& stage : model.stages) {
    if (is_own(stage.filter()) && stage.filter()->bank)
      banks.push_back({stage.name, stage.filter()->bank});
  }
  return banks;
}

ModelRequest restore_model(const std::string& name, const std::string& document,
                           const std::vector<std::string>& stages, std::span<const std::byte> npz) {
  Model model = read_model({.model = name, .document = document});
  for (const std::string& stage : stages) {
    model.stages[model.find(stage)].filter()->bank =
        std::make_shared<FilterBank>(read_filters({name, npz}, std::nullopt, stage));
  }
  return {.model = name, .held = std::move(model)};
}

}  // namespace hmax
