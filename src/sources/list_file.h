#pragma once

#include <span>
#include <string>
#include <vector>

#include "sources/file_source.h"

namespace hmax {

/// Reads a list: a path a line, optionally a tab and a label. Either may be in double quotes, with
/// "" for a quote. A UsageError names the list by `name`, and the line.
std::vector<InputImage> parse_list(std::string content, const std::string& name);

/// The text that `parse_list` reads as these. Throws UsageError if there is none, as for the label
/// NA.
std::string list_of(std::span<const InputImage> images);

}  // namespace hmax
