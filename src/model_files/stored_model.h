#pragma once

#include <optional>
#include <string>

#include "model/model.h"
#include "system/json_file.h"

namespace hmax {

/// A model as a provenance records it. A later version may have written it, with settings that this
/// one lacks, so it is kept as JSON and not read into a Model.
class StoredModel {
 public:
  StoredModel() = default;
  explicit StoredModel(const Json& json);

  /// What decides a model's values: its settings, with the hash of each bank in place of its
  /// source, and without descriptions or learning settings. The banks must be loaded.
  static StoredModel identity_of(const Model& model);
  /// The identity of all that `stage` reads.
  static StoredModel identity_before(const Model& model, int stage);

  bool empty() const { return text_ == "null"; }
  Json json() const;
  /// With only the stage of this name, and those that it needs.
  StoredModel needed_for(const std::string& stage) const;
  /// These are empty if the record lacks them.
  std::string description() const;
  std::string resize() const;

  /// For identities. Such as "c1.size=8, not 10": the first setting in which this differs from
  /// `wanted`. Settings newer than a file have their defaults there. Names do not count.
  std::optional<std::string> difference(const StoredModel& wanted) const;
  /// The same, for whether prototypes suit a model: neither the input counts, nor the empty
  /// windows of `cover_end`.
  std::optional<std::string> difference_in_stages(const StoredModel& wanted) const;

 private:
  std::string text_ = "null";
};

}  // namespace hmax
