// A trained classifier, with all that it takes to get its features from an image.
#pragma once

#include <filesystem>

#include "core/linear_classifier.h"
#include "model_files/provenance.h"

namespace hmax {

struct Classifier {
  LinearClassifier linear;
  std::vector<std::string> classes;
  /// With its banks, and the layer as its last stage. None if another program made the features.
  std::optional<Model> model;
  /// Where each of its features lies in the layer of that model,
  std::vector<std::int32_t> columns;
  /// and in that of the feature file, whose model may have had more prototypes.
  std::vector<std::int32_t> feature_columns;
  ClassifierRecord record;
};

void write_classifier(const Classifier& classifier, const std::filesystem::path& path);

/// Whatever is wrong is a UsageError that names the file.
Classifier read_classifier(const std::filesystem::path& path);

}  // namespace hmax
