#include "recognition/classifier_file.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "arrays/npz.h"
#include "core/message.h"
#include "model/validate.h"
#include "model_files/filter_arrays.h"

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

}  // namespace

void write_classifier(const Classifier& classifier, const std::filesystem::path& path) {
  const LinearClassifier& linear = classifier.linear;
  std::vector arrays{array_of("classes", classifier.classes),
                     array_of("weights", {linear.classes(), linear.width()}, linear.weights),
                     array_of("biases", {linear.classes()}, linear.biases),
                     array_of("mean", {linear.width()}, linear.scaling.mean),
                     array_of("gain", {linear.width()}, linear.scaling.gain),
                     array_of("columns", {linear.width()}, classifier.feature_columns),
                     array_of("model_columns", {linear.width()}, classifier.columns),
                     text_array("provenance", to_text(classifier.record))};
  std::deque<FilterArrays> banks;
  for (const Stage& stage :
       classifier.model ? classifier.model->stages : std::span<const Stage>()) {
    if (const Filter* filter = stage.filter())
      banks.emplace_back(*filter->bank).append_to(arrays, prefix_for(stage.name));
  }
  OutputFile file(path);
  write_npz(file, arrays, Compression::none);
  file.commit();
}

Classifier read_classifier(const std::filesystem::path& path) {
  File::open(path);
  if (!holds_named_arrays(path)) Provenance::of_file(path).classifier(path.string());
  const std::unique_ptr<ArrayFile> file = open_array_file(path);
  const Provenance provenance(file->has("provenance") ? file->string("provenance") : "");
  Classifier classifier{.record = provenance.classifier(file->name())};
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
  classifier.feature_columns = read_columns(*file, "columns", width, record.layer.width);
  classifier.columns = read_columns(*file, "model_columns", width, record.layer.width);
  if (record.model.settings != "null") classifier.model = read_model_of(*file, record.model);
  return classifier;
}

}  // namespace hmax
