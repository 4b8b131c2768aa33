#include "recognition/classifier_file.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <nlohmann/json.hpp>

#include "arrays/npz.h"
#include "core/message.h"
#include "features/feature_record.h"
#include "model/validate.h"
#include "model_files/filter_arrays.h"
#include "model_files/model_json.h"

namespace hmax {
namespace {

template <class Real>
std::vector<Real> read_numbers(const ArrayFile& file, const std::string& array,
                               const Shape& shape) {
  const auto reader = file.open(array);
  if (reader->shape() != shape) {
    throw UsageError(text(file.name(), ": ", array, " is [", join(reader->shape()), "], not [",
                          join(shape), ']'));
  }
  std::vector<Real> values(element_count(shape));
  reader->read(values);
  if (!std::ranges::all_of(values, [](Real value) { return std::isfinite(value); }))
    throw UsageError(text(file.name(), ": ", array, " has a value that is not finite"));
  return values;
}

std::vector<std::int32_t> read_columns(const ArrayFile& file, const std::string& array,
                                       std::int64_t count, std::int64_t limit) {
  std::vector<std::int32_t> columns;
  for (const double column : read_numbers<double>(file, array, {count})) {
    const double least = columns.empty() ? 0 : columns.back() + 1.0;
    if (column < least || column >= std::min<double>(limit, INT32_MAX) ||
        column != std::floor(column))
      throw UsageError(text(file.name(), ": ", array, " should be rising columns of the layer"));
    columns.push_back(static_cast<std::int32_t>(column));
  }
  return columns;
}

Model read_model_of(const ArrayFile& file, const ModelRecord& record) {
  try {
    Model model = restore(record, [&](const Model& partial, int stage) {
      return std::make_shared<FilterBank>(
          read_filter_arrays(file, prefix_for(partial.stages[stage].name), false, std::nullopt));
    });
    validate(model);
    return model;
  } catch (const UsageError& error) {
    throw UsageError(text(file.name(), ": its model cannot be used: ", error.what()));
  }
}

ClassifierRecord parse_classifier(const Json& json) {
  ClassifierRecord record{.features = text_at(json, "features"),
                          .layer = {{json.at("layer"), json.at("layer_width")},
                                    strings_at(json, "headings"),
                                    Provenance(text_at(json, "features_provenance"))},
                          .class_sizes = json.at("class_sizes"),
                          .penalty = json.at("penalty"),
                          .class_weight = text_at(json, "class_weight") == "balanced"
                                              ? ClassWeight::balanced
                                              : ClassWeight::none,
                          .class_accuracy = json.value("class_accuracy", std::vector<double>()),
                          .thresholds = json.value("thresholds", std::vector<double>()),
                          .image_size = image_size_at(json, "image_size")};
  if (!member(json, "select").is_null()) record.selected = json["select"].get<int>();
  if (!record.layer.headings.empty() &&
      std::ssize(record.layer.headings) != record.layer.field.width)
    throw Error("its headings are not those of its layer");
  return record;
}

}  // namespace

std::string provenance_of(const Classifier& classifier) {
  const ClassifierRecord& record = classifier.record;
  Json json = start_record(Content::classifier);
  json.update({{"classifier", "ridge"},
               {"penalty", record.penalty},
               {"class_weight", kClassWeightNames[static_cast<int>(record.class_weight)]},
               {"class_sizes", record.class_sizes},
               {"class_accuracy", record.class_accuracy},
               {"thresholds", record.thresholds},
               {"select", record.selected ? Json(*record.selected) : Json()},
               {"model", classifier.model ? model_to_json(*classifier.model) : Json()},
               {"image_size", record.image_size ? json_of(*record.image_size) : Json()},
               {"features", record.features},
               {"layer", record.layer.field.name},
               {"layer_width", record.layer.field.width},
               {"features_provenance", record.layer.provenance.json()}});
  if (!record.layer.headings.empty()) json["headings"] = record.layer.headings;
  return dump_json(json);
}

void write_classifier(const Classifier& classifier, const Output& output) {
  const LinearClassifier& linear = classifier.linear;
  std::vector arrays{array_of("classes", classifier.classes),
                     array_of("weights", {linear.classes(), linear.width()}, linear.weights),
                     array_of("biases", {linear.classes()}, linear.biases),
                     array_of("mean", {linear.width()}, linear.scaling.mean),
                     array_of("gain", {linear.width()}, linear.scaling.gain),
                     array_of("columns", {linear.width()}, classifier.feature_columns),
                     array_of("model_columns", {linear.width()}, classifier.columns),
                     text_array("provenance", provenance_of(classifier))};
  std::deque<FilterArrays> banks;
  for (const Stage& stage :
       classifier.model ? classifier.model->stages : std::span<const Stage>()) {
    if (const Filter* filter = stage.filter())
      banks.emplace_back(*filter->bank).append_to(arrays, prefix_for(stage.name));
  }
  output.write([&](OutputFile& file) { write_npz(file, arrays, Compression::none); });
}

Classifier read_classifier(const std::filesystem::path& path) {
  File::open(path);
  const std::unique_ptr<ArrayFile> file =
      holds_named_arrays(path) ? open_array_file(path) : nullptr;
  const Provenance provenance = file && file->has("provenance")
                                    ? Provenance(file->string("provenance"))
                                    : Provenance::of_file(path);
  if (const std::string content = provenance.content_name(); !file || content != "classifier") {
    throw UsageError(text(path.string(), ": it is no classifier",
                          content.empty() ? "" : ", but holds " + content,
                          "; `hmax train` makes one"));
  }
  Classifier classifier;
  provenance.read(path.string(),
                  [&](const Json& json) { classifier.record = parse_classifier(json); });
  classifier.classes = file->open("classes")->strings();
  const std::int64_t classes = std::ssize(classifier.classes);
  const std::int64_t width = element_count(file->open("mean")->shape());
  if (classes < 2 || width == 0)
    throw UsageError(file->name() + ": it needs two classes, and a feature");
  classifier.linear = {
      {read_numbers<double>(*file, "mean", {width}), read_numbers<double>(*file, "gain", {width})},
      read_numbers<float>(*file, "weights", {classes, width}),
      read_numbers<float>(*file, "biases", {classes})};
  const ClassifierRecord& record = classifier.record;
  classifier.feature_columns = read_columns(*file, "columns", width, record.layer.field.width);
  classifier.columns = read_columns(*file, "model_columns", width, record.layer.field.width);
  if (const Json& model = member(provenance.json(), "model"); !model.is_null())
    classifier.model = read_model_of(*file, {dump_json(model)});
  return classifier;
}

}  // namespace hmax
