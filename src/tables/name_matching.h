// Finding images by the names that people write down for them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hmax {

/// For each of `paths`, the index of its own among `names`, if exactly one is.
///
/// A name may have either kind of slash, and any number of the path's last folders. The strictest
/// spelling that finds the most is used for all: as written, then without an image's extension,
/// then also without regard to letter case and leading zeros, and last to punctuation.
std::vector<std::optional<std::int64_t>> match_names(std::span<const std::string> paths,
                                                     std::span<const std::string> names);

/// Where the number of a frame, a page or an image of a stack starts, with its #. Else the end.
std::size_t number_mark(const std::string& name);
/// Whether it is that of an image file, or of an item of a container.
bool is_image_name(const std::string& name);

// Two things that speak against pairing rows with images by their position:

/// Whether the names are consecutive whole numbers, in another order than the rising one.
bool is_shuffled_numbering(std::span<const std::string> names);
/// Such as "b/7.png comes before c/2.png", if the files' names differ, and neither they nor their
/// numbers are in natural order.
std::optional<std::string> disorder_among(std::span<const std::string> paths);

}  // namespace hmax
