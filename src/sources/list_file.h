#pragma once

#include <string>
#include <vector>

#include "sources/file_source.h"

namespace hmax {

/// Reads a list: a path a line, optionally a tab and a label. Either may be in double quotes, with
/// "" for a quote. A UsageError names the list by `name`, and the line.
std::vector<InputImage> parse_list(std::string content, const std::string& name);

/// With its line end.
std::string list_line(const InputImage& image);

}  // namespace hmax
