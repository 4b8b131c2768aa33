// The classes of a feature file, for the jobs that need them.
#pragma once

#include "features/feature_file.h"
#include "recognition/evaluation.h"

namespace hmax {

/// Passes on its warnings.
std::unique_ptr<FeatureFile> open_features(const std::string& path, const std::string& layer,
                                           const Notify& warn);

/// Labels that only look different are made the same, and those that may be are pointed out.
void unify_labels(FeatureFile& file, const Notify& warn);

/// Throws UsageError if no image has a label, and warns if some have none.
void check_labelled(const FeatureFile& file, const Notify& warn);
/// As `check_labelled`, and there must be two classes.
std::vector<std::string> classes_in(const FeatureFile& file, const Notify& warn);

LabelledFeatures read_labelled(const FeatureFile& file, const Field& layer,
                               const std::vector<std::string>& classes);

/// The features that a classifier was trained on.
struct TrainedOn {
  std::string file;
  Field layer;
  const Provenance& provenance;
};

/// Their counterpart in another file. Throws UsageError if that was made in another way.
const Field& matching_layer(const TrainedOn& trained, const FeatureFile& other);

}  // namespace hmax
