#pragma once

#include <string>

#include "scratch.h"

namespace hmax {

/// Reads all of `contents` as the kind of file that `name` is, such as "filters.txt" or
/// "features.csv". Returns whether it was accepted; only a UsageError counts as a refusal.
bool parse_as(const std::string& name, const std::string& contents, const Scratch& scratch);

}  // namespace hmax
