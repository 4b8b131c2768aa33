#pragma once

#include <string>
#include <vector>

#include "scratch.h"

namespace hmax {

struct Parsed {
  std::string refusal;         ///< Empty if the file was accepted.
  std::vector<double> values;  ///< The numbers that it gave.
};

/// Reads all of `contents` as the kind of file that `name` is, such as "filters.txt" or
/// "features.csv". Only a UsageError counts as a refusal.
Parsed parse_as(const std::string& name, const std::string& contents, const Scratch& scratch);

}  // namespace hmax
