#pragma once

#include <memory>
#include <string>

#include "cli/console.h"
#include "cli/options.h"

namespace hmax::cli {

struct About {
  std::string name;
  std::string summary;   ///< One line, without a full stop.
  std::string examples;  ///< Command lines, one a line.
};

/// One subcommand. It keeps its options as members, and is listed in main.cpp.
class Command {
 public:
  virtual ~Command() = default;

  virtual About about() const = 0;
  /// `--config` and `--quiet` are added to every command.
  virtual void declare(Options& options) = 0;
  /// A UsageError exits with 2, and any other exception with 1.
  virtual Exit run(Console& console) = 0;
};

}  // namespace hmax::cli
