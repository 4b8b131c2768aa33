#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "jobs/outputs.h"

namespace hmax {

struct Merged {
  Provenance provenance;
  bool written = false;  ///< If not, the output was up to date.
};

/// Joins the outputs of all the shards of one run, named in any order and in any formats, into what
/// a single run would have written. Throws UsageError if one is missing, repeated or of another
/// run.
Merged merge_shards(const std::vector<std::string>& shards, const std::filesystem::path& output,
                    Existing existing);

}  // namespace hmax
