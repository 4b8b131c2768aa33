// A feature file that is there already.
#pragma once

#include "features/feature_writer.h"

namespace hmax {

/// The report of a job that makes a feature file.
struct FeaturesWritten {
  FeatureRecord record;
  bool changed = false;  ///< If not, the output was up to date.
};

/// Null if the output is free, or has no rows and does not fit. Throws UsageError unless it is
/// intact and has the recipe, list and shard of `wanted`. Otherwise it may then be replaced.
std::unique_ptr<Features> find_finished(Output& output, const FeatureRecord& wanted);

/// Without `force`, an output of the same images and settings is left as it is.
void save_features(const Features& features, const OutputRequest& request);

}  // namespace hmax
