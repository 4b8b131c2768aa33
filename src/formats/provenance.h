// What a feature file says about its making. docs/formats.md describes the JSON.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/feature_file.h"
#include "model/model.h"
#include "system/hash.h"

namespace hmax {

struct LayerLayout {
  std::string name;
  std::vector<Extent3> bands;  ///< Flattened in this order.
  Best best = Best::largest;

  std::int64_t size() const;
  bool operator==(const LayerLayout&) const = default;
};

/// All that decides an image's row.
struct Recipe {
  std::string model;     ///< JSON: the resolved model.
  std::string filters;   ///< JSON: each bank's hash, provenance and sources.
  std::string identity;  ///< JSON: the settings that can change a value.
  std::vector<LayerLayout> layers;
  std::string matches;  ///< The layer whose matches are stored, if any.

  /// The model must have its banks.
  static Recipe of(const Model& model, std::vector<LayerLayout> layers, bool with_matches);

  /// The layers, then the matches.
  std::vector<Field> fields() const;
  /// Such as "c1.size=8, not 10": the first thing in which this differs from `wanted`.
  std::optional<std::string> difference(const Recipe& wanted) const;
};

/// Part `index` of `count`. Parts are consecutive stretches of the input, as equal as can be.
struct Shard {
  std::int64_t index = 0;
  std::int64_t count = 1;

  std::int64_t begin(std::int64_t images) const { return images * index / count; }
  std::int64_t end(std::int64_t images) const { return images * (index + 1) / count; }
  std::string name() const { return std::to_string(index) + '/' + std::to_string(count); }
  bool operator==(const Shard&) const = default;
};

inline constexpr std::int64_t kMostShards = 1'000'000;

struct Refusal {
  std::int64_t index = 0;  ///< In the whole input.
  std::string path;
  std::string cause;
};

struct Provenance {
  Recipe recipe;
  std::set<std::string> devices;     ///< Kinds; several, if a run was resumed elsewhere.
  std::string directory;             ///< What relative paths start from.
  std::int64_t images = 0;           ///< In the whole input, whatever the shard.
  Hash list_hash;                    ///< Of the paths and labels of the whole input.
  std::vector<std::string> classes;  ///< Its distinct labels.
  Shard shard;
  Hash content_hash;             ///< Combines `row_hash` for each row, so shards add up.
  std::vector<Refusal> refused;  ///< By index. Every other image of the shard has a row.

  /// Throws UsageError, naming the file, unless `json` is the provenance of a feature file.
  static Provenance parse(const std::string& json, const std::string& name);
  /// Also checks that it fits the file.
  static Provenance of(const FeatureFile& file);
  std::string to_json() const;

  std::int64_t rows() const {
    return shard.end(images) - shard.begin(images) - std::ssize(refused);
  }
  /// As Recipe::difference, but also of the list of images.
  std::optional<std::string> difference(const Provenance& wanted) const;
};

/// For the image at `index` of the input, whose file has the hash `contents`.
Hash row_hash(std::int64_t index, Hash contents);

}  // namespace hmax
