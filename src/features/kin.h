// Rows that are not independent of each other: the frames of one clip, and copies of one image.
#pragma once

#include "features/features.h"

namespace hmax {

/// The video or GIF that a row is a frame of; else empty.
std::string clip_of(const Features& file, std::int64_t row);

/// A row's bytes, by which its copies are known. Empty if different images could well have the
/// same, as with a few features, or whole numbers.
std::string_view signature_of(std::span<const float> row);

/// Rising rows of one class that belong together. Most images are alone in theirs.
using Kin = std::vector<std::int64_t>;

std::int64_t rows_in(std::span<const Kin> sets);

/// For each class, in the order of their first rows. `values` has a row for each of `labels`, and
/// those with a negative label are left out.
std::vector<std::vector<Kin>> kin_by_class(const Features& file, std::span<const float> values,
                                           std::span<const int> labels, std::int64_t classes);

}  // namespace hmax
