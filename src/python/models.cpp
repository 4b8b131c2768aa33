// A held ModelRequest, and the jobs that take one.
#include <nlohmann/json.hpp>

#include "jobs/extract.h"
#include "jobs/feature_builder.h"
#include "jobs/filters.h"
#include "jobs/layers.h"
#include "jobs/learn.h"
#include "model_files/held_model.h"
#include "model_files/model_json.h"
#include "python/bindings.h"

namespace hmax::python {
namespace {

/// Of the stages that hold prototypes, those that `layers` need.
Names prototypes_behind(const ModelRequest& request, const Names& layers) {
  const Model model = read_model(request);
  const std::vector<int> needed = model.needed_for(find_stages(model, layers));
  Names names;
  for (const int stage : prototype_stages(model)) {
    if (std::ranges::count(needed, stage) > 0) names.push_back(model.stages[stage].name);
  }
  return names;
}

/// Returns the stages that it wrote. If there are none, there is no file.
Names write_own_banks(const ModelRequest& request, const std::string& path) {
  const Dictionary banks = own_banks(read_model(request));
  Names stages;
  for (const StageFilters& bank : banks) stages.push_back(bank.stage);
  if (!banks.empty()) write_dictionary(banks, path, nullptr);
  return stages;
}

std::unique_ptr<Task> start_engine(const ModelRequest& request, const Names& layers, bool matches,
                                   const DeviceRequest& device) {
  return start([=](Observer& observer) {
    const Model model = read_model(request);
    const Exports exports{find_stages(model, layers), matches};
    return std::make_unique<ReadyModel>(request, model, exports, device, observer);
  });
}

std::unique_ptr<Task> start_extract(const ModelRequest& model, const InputRequest& files,
                                    const std::string& output, const Names& layers, bool matches,
                                    const std::pair<std::string, std::string>& labels,
                                    std::pair<std::int64_t, std::int64_t> shard, bool force,
                                    const DeviceRequest& device) {
  const auto [index, count] = shard;
  checked<std::int64_t>("shard", count, {1, kMostShards});
  checked<std::int64_t>("shard", index, {0, count - 1});
  const ExtractRequest request{files,
                               {labels.first, labels.second},
                               model,
                               layers,
                               matches,
                               device,
                               output,
                               {index, count},
                               existing_if(force)};
  return start([request](Observer& observer) { return extract(request, observer).record.rows(); });
}

std::unique_ptr<Task> start_learn(const ModelRequest& model, Images& images,
                                  const std::string& stage, std::optional<int> count,
                                  const Names& sizes, const std::string& method, std::uint64_t seed,
                                  const DeviceRequest& device) {
  const LearnRequest request{
      images.inputs, model,  stage, checked("count", count, kPrototypeLimits),
      sizes,         method, seed,  device};
  return start([&images, request](Observer& observer) {
    return ModelRequest{.model = request.model.model,
                        .held = learn_from(*images.source, request, observer).model};
  });
}

std::unique_ptr<Task> start_filters(const ModelRequest& model, const std::string& stage,
                                    const std::string& output, bool force) {
  const FiltersRequest request{
      .model = model, .stage = stage, .output = output, .existing = existing_if(force)};
  return start([request](Observer& observer) { export_filters(request, observer); });
}

std::unique_ptr<Task> start_layers(const ModelRequest& model, Images& images, const Names& layers,
                                   const std::string& output, const DeviceRequest& device) {
  const LayersRequest request{.image = images.source->name(0),
                              .model = model,
                              .layers = layers,
                              .device = device,
                              .output = output};
  return start(
      [&images, request](Observer& observer) { export_layers(*images.source, request, observer); });
}

}  // namespace

void bind_models(nb::module_& module) {
  module.def("read_model", [](const std::string& name, const std::string& document,
                              const Names& dictionaries, const Settings& settings) {
    const ModelRequest request{name, dictionaries, settings_of(settings), document};
    return start(
        [request](Observer& observer) { return hold_model(request, observer.warnings()); });
  });
  module.def("restore_model", [](const std::string& name, const std::string& document,
                                 const Names& stages, const nb::bytes& npz) {
    return restore_model(name, document, stages,
                         {static_cast<const std::byte*>(npz.data()), npz.size()});
  });

  nb::class_<ModelRequest>(module, "Model")
      .def_ro("name", &ModelRequest::model)
      .def("json",
           [](const ModelRequest& self) { return dump_json(model_to_json(read_model(self))); })
      .def("with_settings",
           [](const ModelRequest& self, const Settings& settings) {
             return with_settings(self, settings_of(settings));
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
