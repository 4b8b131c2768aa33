// What features have in common, whether they go to a file or stay in memory.
#pragma once

#include "extraction/layout.h"
#include "model_files/provenance.h"
#include "sources/inputs.h"

namespace hmax {

/// That of its rows, but for their layers. It hashes every bank.
Recipe recipe_of(const Engine& engine);

/// The record of a run, but for what depends on its list of images and on their results.
FeatureRecord start_feature_record(Recipe recipe, const CommonLayout& layout,
                                   const InputRequest& inputs);

/// Adds the next image to FeatureRecord::list_hash.
void add_to_list(Hasher& list, const std::string& name, const std::string& label);

/// Makes the outcome's row that of Recipe::fields, by appending any matches. Throws ImageError
/// unless its layers are these.
void complete_row(Outcome& outcome, const std::vector<LayerLayout>& layers);

}  // namespace hmax
