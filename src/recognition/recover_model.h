// From what a feature file records back to the model that made it.
#pragma once

#include "features/features.h"
#include "model_files/filter_file.h"

namespace hmax {

/// The stages that `layer` needs, with their banks. Those that are not `at_hand` are sought where
/// they were, and by the same name from here, unless `dictionaries` names other files as a
/// ModelSpec does. Throws UsageError unless they hold the very filters that made the features.
Model recover_model(const Features& features, const std::string& layer,
                    const std::vector<std::string>& dictionaries, const Dictionary& at_hand);

}  // namespace hmax
