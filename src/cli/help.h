#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace hmax::cli {

std::string program_help(std::span<const About> commands);
std::string command_help(const About& about, const Options& options);

/// An option as it is typed, such as "-o FILE" or "INPUT...".
std::string synopsis(const Option& option);

}  // namespace hmax::cli
