#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace hmax::cli {

std::string program_help(std::span<const About> commands);
std::string command_help(const About& about, const Options& options);

/// A term, and its description wrapped from `column` on.
std::string help_line(const std::string& term, const std::string& description, std::size_t column);

/// An option as it is typed, such as "-o OUT" or "INPUT...".
std::string synopsis(const Option& option);

}  // namespace hmax::cli
