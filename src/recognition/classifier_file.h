// A trained classifier, with all that it takes to get its features from an image.
#pragma once

#include "core/linear_classifier.h"
#include "features/classes.h"
#include "recognition/ridge.h"
#include "store/output.h"

namespace hmax {

struct ClassifierRecord {
  std::string features;  ///< The file that it was trained on.
  TrainedLayer layer;    ///< As that file has it.
  std::vector<std::int64_t> class_sizes;
  double penalty = 0;
  ClassWeight class_weight = ClassWeight::none;
  /// For each class, the share of its images that the others' classifier gets right. Empty if that
  /// would be no fair test.
  std::vector<double> class_accuracy;
  /// For each class, the score from which a window is a detection. Empty before version 1.2.
  std::vector<double> thresholds;
  std::optional<int> selected;        ///< The prototypes that it was asked to keep.
  std::optional<Extent2> image_size;  ///< Of the first training image.
};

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

std::string provenance_of(const Classifier& classifier);
void write_classifier(const Classifier& classifier, const Output& output);

/// Whatever is wrong is a UsageError that names the file.
Classifier read_classifier(const std::filesystem::path& path);

}  // namespace hmax
