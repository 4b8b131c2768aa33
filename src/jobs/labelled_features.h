// The classes of a feature file, for the jobs that need them.
#pragma once

#include "features/features.h"
#include "recognition/evaluation.h"

namespace hmax {

/// Labels that only look different are made the same, and those that may be are pointed out.
void unify_labels(Features& file, const Notify& warn);

/// Throws UsageError if no image has a label, and warns if some have none.
void check_labelled(const Features& file, const Notify& warn);
/// As `check_labelled`, and there must be two classes.
std::vector<std::string> classes_in(const Features& file, const Notify& warn);

LabelledFeatures read_labelled(const Features& file, const Field& layer,
                               const std::vector<std::string>& classes);

/// The features that a classifier was trained on.
struct TrainedOn {
  std::string file;
  Field layer;
  const Provenance& provenance;
};

/// Their counterpart in another file. Throws UsageError if that was made in another way.
const Field& matching_layer(const TrainedOn& trained, const Features& other);

}  // namespace hmax
