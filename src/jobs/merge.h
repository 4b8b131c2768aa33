// Joins the outputs of a sharded run.
#pragma once

#include <string>
#include <vector>

#include "core/observer.h"
#include "extraction/finished.h"

namespace hmax {

struct MergeRequest {
  std::vector<std::string> shards;  ///< All those of one run, in any order and in any formats.
  OutputRequest output;
};

/// Writes what a single run would have written. Throws UsageError if a shard is missing, repeated
/// or of another run.
FeaturesWritten merge(const MergeRequest& request, Observer& observer);

}  // namespace hmax
