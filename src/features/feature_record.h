// The provenance of features.
#pragma once

#include "core/refusal.h"
#include "features/recipe.h"
#include "sources/stack_choice.h"
#include "sources/video_sampling.h"
#include "system/hash.h"

namespace hmax {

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

struct FeatureRecord {
  Recipe recipe;
  std::set<std::string> devices;     ///< Kinds; several, if a run was resumed elsewhere.
  std::string directory;             ///< What relative paths start from.
  std::int64_t images = 0;           ///< In the whole input, whatever the shard.
  Hash list_hash;                    ///< Of the names and labels of the whole input.
  std::vector<std::string> classes;  ///< The distinct labels of the shard, by `sorted_classes`.
  StackChoice stack;
  VideoSampling video;
  std::optional<Extent2> image_size;  ///< Of the first usable image of the whole input.
  bool in_memory = false;             ///< The images were arrays, so their names lead to no file.
  Shard shard;
  Hash content_hash;  ///< Combines `row_hash` for each row, so shards add up.
  /// Likewise `values_hash_of`. None if a row is from a version before 1.2.
  std::optional<Hash> values_hash;
  std::vector<Refusal> refused;  ///< By index. Every other image of the shard has a row.

  std::int64_t rows() const {
    return shard.end(images) - shard.begin(images) - std::ssize(refused);
  }
  void add_values(Hash hash) {
    if (values_hash) *values_hash ^= hash;
  }
  /// Of each row's image, in the whole input.
  std::vector<std::int64_t> row_indices() const;
  /// As Recipe::difference, but also of the list of images.
  std::optional<std::string> difference(const FeatureRecord& wanted) const;
};

/// For the image at `index` of the input, which has this fingerprint.
Hash row_hash(std::int64_t index, Hash fingerprint);
/// The same for all of its row.
Hash values_hash_of(std::int64_t index, std::span<const float> row);

std::string to_text(const FeatureRecord& record);
/// Throws UsageError, naming the file, unless it is a sound record of features.
FeatureRecord feature_record(const Provenance& provenance, const std::string& file);

Json json_of(Extent2 image_size);
/// Nothing if the member is null or missing.
std::optional<Extent2> image_size_at(const Json& json, const char* key);

}  // namespace hmax
