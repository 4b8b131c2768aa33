// What a stored file remembers of the model that made it, and the way back.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "model/model.h"

namespace hmax {

/// Where the filters of one stage came from.
struct BankRecord {
  std::string stage;
  std::string hash;
  std::int64_t count = 0;
  std::string provenance;  ///< As the filter file stored it, or empty.
  std::set<std::string> sources;
};

/// A later version may have written it, with settings that this one lacks, so those stay JSON text.
/// Each kind of file stores the parts that it needs.
struct ModelRecord {
  std::string settings = "null";
  /// What decides the values: the settings, with the hash of each bank in place of its source, and
  /// without descriptions or learning settings.
  std::string identity = "null";
  std::vector<BankRecord> banks;

  /// The identity and the banks of the stage of this name, and of those that it needs.
  ModelRecord needed_for(const std::string& stage) const;
  /// Such as "c1.size=8, not 10": the first setting in which the identity differs from that of
  /// `wanted`. Settings newer than a file have their defaults there. Names do not count.
  std::optional<std::string> difference(const ModelRecord& wanted) const;
  /// The same, for whether prototypes suit a model: neither the input counts, nor the empty
  /// windows of `cover_end`.
  std::optional<std::string> difference_in_stages(const ModelRecord& wanted) const;
};

/// The banks must be loaded. It hashes each.
ModelRecord record_of(const Model& model);
/// Of all that `stage` reads.
ModelRecord record_before(const Model& model, int stage);

/// Is asked for each filter stage in turn, with the banks before it in place. It may give none.
using FindBank = std::function<std::shared_ptr<const FilterBank>(const Model& model, int stage)>;
/// Throws UsageError if this version cannot read the settings.
Model restore(const ModelRecord& record, const FindBank& find);

}  // namespace hmax
