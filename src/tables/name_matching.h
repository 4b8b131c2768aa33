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

}  // namespace hmax
