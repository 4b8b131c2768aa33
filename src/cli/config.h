#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/options.h"

namespace hmax::cli {

/// The values given for each option, by Option::key. A flag that is on has one empty value.
using Values = std::map<std::string, std::vector<std::string>>;

/// Reads a --config file. So that one file can serve several commands, `foreign_keys` are passed
/// over, and `note` is told. Any other unknown key is a UsageError.
Values read_config(const std::string& path, const Options& options,
                   const std::vector<std::string>& foreign_keys, const Notify& note);

}  // namespace hmax::cli
