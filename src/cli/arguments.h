#pragma once

#include <memory>
#include <span>

#include "cli/command.h"

namespace hmax::cli {

/// Sets the options of the command that `arguments` name, and returns it. Returns null after
/// printing the help or the version. Throws UsageError.
Command* parse_arguments(std::span<const std::string> arguments,
                         std::span<const std::unique_ptr<Command>> commands, Console& console);

}  // namespace hmax::cli
