// All that decides an image's features, and how they lie in a row.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model_files/model_record.h"
#include "store/provenance.h"

namespace hmax {

/// A run of columns with one name: a layer, or one of the three that hold matches.
struct Field {
  std::string name;
  std::int64_t width = 0;

  bool operator==(const Field&) const = default;
};

/// The field of whole numbers among the matches. "match_y" and "match_x" follow it.
inline constexpr const char* kMatchBandField = "match_band";

std::int64_t total_width(std::span<const Field> fields);

struct LayerLayout {
  std::string name;
  std::vector<Extent3> bands;  ///< Flattened in this order.
  Best best = Best::largest;

  std::int64_t size() const;
  bool operator==(const LayerLayout&) const = default;
};

struct Recipe {
  /// The layers, then the matches.
  std::vector<Field> fields() const;
  /// That of one layer alone, with only the stages that it needs.
  Recipe only(const std::string& layer) const;
  /// Such as "c1.size=8, not 10": the first thing in which this differs from `wanted`.
  std::optional<std::string> difference(const Recipe& wanted) const;

  ModelRecord model;
  std::vector<LayerLayout> layers;
  std::string matches;  ///< The layer whose matches are stored, if any.
};

/// The keys that the provenance of features and that of layers share.
Json start_record(Content content, const std::string& device, const Recipe& recipe);
/// Throws whatever Provenance::read takes for damage.
Recipe parse_recipe(const Json& json);

}  // namespace hmax
