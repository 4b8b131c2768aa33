// The shape of a run's rows.
#pragma once

#include <vector>

#include "engine/engine.h"
#include "model_files/recipe.h"

namespace hmax {

/// The exports of a plan, without the bands that are empty.
std::vector<LayerLayout> layout_of(const Plan& plan);

struct CommonLayout {
  std::vector<LayerLayout> layers;
  std::optional<Extent2> first_size;  ///< Of the first image that counts.
  std::string first_name;
};

/// The layout that all of `images` share with any that came `before`, from their headers. Throws
/// UsageError if their sizes give different ones. Images that will be refused do not count; if all
/// will, the layers have no bands.
CommonLayout common_layout(const Engine& engine, const ImageSource& images,
                           const CommonLayout& before = {});

}  // namespace hmax
