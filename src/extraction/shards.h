// The outputs of a sharded run.
#pragma once

#include <map>

#include "core/observer.h"
#include "features/feature_writer.h"

namespace hmax {

struct Shards {
  /// What is kept of one. Its file is opened again later, as there may be thousands.
  struct Part {
    std::string name;
    Hash content_hash;
    std::vector<Refusal> refused;
  };

  /// In any order and in any formats. Throws UsageError if one is missing, repeated or of another
  /// run.
  explicit Shards(const std::vector<std::string>& names);

  /// Whether they have rows for images that `earlier` refused, and lack none that had one.
  bool mend_refusals_of(const FeatureRecord& earlier) const;
  /// Writes what a single run would have written.
  void write(const Output& output, const Observer& observer) const;

  std::map<std::int64_t, Part> parts;
  FeatureRecord whole;
  bool has_times = false;
};

}  // namespace hmax
