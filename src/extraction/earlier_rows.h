// Versions before 1.2 gave some images a wrong row, and stored no hash of their values. A run
// vouches for such a row only if the fault cannot apply, or if computing it again gives the same.
#pragma once

#include "engine/engine.h"
#include "features/features.h"

namespace hmax {

/// Those of the rising `indices` that such a version may have got wrong. It decodes the others.
std::vector<std::int64_t> doubtful_images(Engine& engine, ImageSource& images,
                                          std::span<const std::int64_t> indices,
                                          const Observer& observer);

/// The name of an image whose row in `earlier` is wrong, if there is one.
std::optional<std::string> find_wrong_row(const Features& earlier, Engine& engine,
                                          ImageSource& images, const Observer& observer);

}  // namespace hmax
