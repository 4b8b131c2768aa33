#pragma once

#include "model_files/model_record.h"

namespace hmax {

/// The provenance of a learned dictionary.
struct FilterRecord {
  ModelRecord model;  ///< The identity of what the stage reads.
  std::string stage;
  std::string learn;  ///< The stage's learning settings, as JSON.
  std::optional<std::uint64_t> seed;
  std::vector<std::string> images;  ///< All that gave a window.
};

std::string to_text(const FilterRecord& record);
/// Nothing unless `hmax learn` wrote it.
std::optional<FilterRecord> learned_record(const std::string& provenance);

}  // namespace hmax
