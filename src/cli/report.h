#pragma once

#include "cli/command.h"
#include "pipeline/provenance.h"

namespace hmax::cli {

/// Ends a command that makes a feature file: tells of refused images, and gives the exit code.
Exit report_refusals(const Provenance& provenance, const std::string& output, Console& console);

}  // namespace hmax::cli
