// A Model that needs none of its files again, and the jobs that take one.
#include <nlohmann/json.hpp>

#include "extraction/extraction.h"
#include "jobs/jobs.h"
#include "model_files/model_json.h"
#include "python/bindings.h"

namespace hmax::python {
namespace {

bool is_own(const Filter* filter) {
  return filter != nullptr && filter->has_filters() && !filter->is_generated() &&
         !is_builtin(filter->filters);
}

/// A file that the model itself names may be yet to be learned, and is missed only when needed.
Model load_with_own_banks(const ModelSpec& spec, const Notify& warn) {
  Model model = load(spec);
  for (int s = 0; s < std::ssize(model.stages); ++s) {
    const Filter* filter = model.stages[s].filter();
    try {
      if (is_own(filter)) load_banks_for(model, {&s, 1}, warn);
    } catch (const UsageError&) {
      const auto names_it = [&](const std::string& given) {
        return given.ends_with(filter->filters);
      };
      if (std::ranges::any_of(spec.dictionaries, names_it)) throw;
    }
  }
  return model;
}

/// From its JSON, and from what `write_own_banks` gave and wrote.
Model unpickle(const std::string& name, const std::string& document, const Names& stages,
               const nb::bytes& npz) {
  const FilterSource file{name, {static_cast<const std::byte*>(npz.data()), npz.size()}};
  Model model = restore({document}, [&](const Model& partial, int s) {
    const std::string& stage = partial.stages[s].name;
    return std::ranges::count(stages, stage) == 0
               ? nullptr
               : std::make_shared<FilterBank>(read_filters(file, std::nullopt, stage));
  });
  model.spec.name = name;
  return model;
}

/// Of the stages that hold prototypes, those that `layers` need.
Names prototypes_behind(const Model& model, const Names& layers) {
  const std::vector<int> needed = model.needed_for(find_stages(model, layers));
  Names names;
  for (const int stage : prototype_stages(model)) {
    if (std::ranges::count(needed, stage) > 0) names.push_back(model.stages[stage].name);
  }
  return names;
}

/// Returns the stages that it wrote. If there are none, there is no file.
Names write_own_banks(const Model& model, const std::string& path) {
  const Dictionary banks = own_banks(model);
  Names stages;
  for (const StageFilters& bank : banks) stages.push_back(bank.stage);
  if (!banks.empty()) write_dictionary(banks, {{path}, Content::filters}, nullptr);
  return stages;
}

std::unique_ptr<Task> start_engine(const Model& model, const Names& layers, bool matches,
                                   const DeviceRequest& device) {
  return start([=](Observer& observer) {
    return std::make_unique<Extraction>(model, layers, matches, device, observer);
  });
}

std::unique_ptr<Task> start_extract(const Model& model, const InputRequest& files,
                                    const std::string& output, const Names& layers, bool matches,
                                    const std::pair<std::string, std::string>& labels,
                                    std::pair<std::int64_t, std::int64_t> shard, bool force,
                                    const DeviceRequest& device) {
  const auto [index, count] = shard;
  checked<std::int64_t>("shard", count, {1, kMostShards});
  checked<std::int64_t>("shard", index, {0, count - 1});
  const ExtractRequest request{
      files,         {labels.first, labels.second}, layers, matches, device, {output, force},
      {index, count}};
  return start([=](Observer& observer) { return extract(model, request, observer).record.rows(); });
}

std::unique_ptr<Task> start_learn(const Model& model, Images& images, const std::string& stage,
                                  std::optional<int> count, const Names& sizes,
                                  const std::string& method, std::uint64_t seed,
                                  const DeviceRequest& device) {
  const LearnRequest request{
      images.inputs, stage, checked("count", count, kPrototypeLimits), sizes, method, seed, device};
  return start([&images, model, request](Observer& observer) {
    return learn_stages({model, request, observer}, *images.source, request, observer).model;
  });
}

std::unique_ptr<Task> start_filters(const Model& model, const std::string& stage,
                                    const std::string& output, bool force) {
  const FiltersRequest request{.stage = stage, .output = {output, force}};
  return start([=](Observer& observer) { export_filters(model, request, observer); });
}

std::unique_ptr<Task> start_layers(const Model& model, Images& images, const Names& layers,
                                   const std::string& output, const DeviceRequest& device) {
  const LayersRequest request{
      .image = images.source->name(0), .layers = layers, .device = device, .output = {output}};
  return start([&images, model, request](Observer& observer) {
    export_layers(model, request, images.source.get(), observer);
  });
}

}  // namespace

Dictionary own_banks(const Model& model) {
  Dictionary banks;
  for (const Stage& stage : model.stages) {
    if (is_own(stage.filter()) && stage.filter()->bank)
      banks.push_back({stage.name, stage.filter()->bank});
  }
  return banks;
}

void bind_models(nb::module_& module) {
  module.def("read_model", [](const std::string& name, const std::string& document,
                              const Names& dictionaries, const Settings& settings) {
    const ModelSpec spec{name, dictionaries, settings_of(settings), document};
    return start(
        [=](Observer& observer) { return load_with_own_banks(spec, observer.warnings()); });
  });
  module.def("restore_model", &unpickle);

  nb::class_<Model>(module, "Model")
      .def_prop_ro("name", [](const Model& self) { return self.spec.name; })
      .def("json", [](const Model& self) { return dump_json(model_to_json(self)); })
      .def("with_settings",
           [](const Model& self, const Settings& settings) {
             return with_changes(self, settings_of(settings));
           })
      .def("prototypes_behind", &prototypes_behind)
      .def("write_own_banks", &write_own_banks, nb::call_guard<nb::gil_scoped_release>())
      .def("open_engine", &start_engine)
      .def("extract", &start_extract)
      .def("learn", &start_learn, nb::keep_alive<0, 2>())
      .def("export_filters", &start_filters)
      .def("export_layers", &start_layers, nb::keep_alive<0, 2>());
}

}  // namespace hmax::python
