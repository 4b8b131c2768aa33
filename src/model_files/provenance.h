// What a stored file says about its making. docs/formats.md describes the JSON. A record that is
// copied into another, such as a dictionary's into its features', is carried as the stored text.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "core/refusal.h"
#include "model_files/recipe.h"
#include "store/file_formats.h"
#include "system/hash.h"
#include "system/json_file.h"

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
  std::set<std::string> devices;      ///< Kinds; several, if a run was resumed elsewhere.
  std::string directory;              ///< What relative paths start from.
  std::int64_t images = 0;            ///< In the whole input, whatever the shard.
  Hash list_hash;                     ///< Of the names and labels of the whole input.
  std::vector<std::string> classes;   ///< The distinct labels of the shard, by `sorted_classes`.
  std::string dataset;                ///< The array that was asked for in each stack, if any.
  std::optional<double> fps;          ///< At which videos were sampled.
  std::optional<Extent2> image_size;  ///< Of the first usable image of the whole input.
  bool in_memory = false;             ///< The images were arrays, so their names lead to no file.
  Shard shard;
  Hash content_hash;             ///< Combines `row_hash` for each row, so shards add up.
  std::vector<Refusal> refused;  ///< By index. Every other image of the shard has a row.

  std::int64_t rows() const {
    return shard.end(images) - shard.begin(images) - std::ssize(refused);
  }
  /// As Recipe::difference, but also of the list of images.
  std::optional<std::string> difference(const FeatureRecord& wanted) const;
};

/// As valid UTF-8, and in natural order.
std::vector<std::string> sorted_classes(const std::set<std::string>& labels);

/// For the image at `index` of the input, which has this fingerprint.
Hash row_hash(std::int64_t index, Hash fingerprint);

/// Of a learned dictionary.
struct FilterRecord {
  ModelRecord model;  ///< The identity of what the stage reads.
  std::string stage;
  std::string learn;  ///< The stage's learning settings, as JSON.
  std::optional<std::uint64_t> seed;
  std::vector<std::string> images;  ///< All that gave a window.
};

/// Of the layers of one image.
struct LayerRecord {
  Recipe recipe;
  std::string device;
  std::string image;
};

/// Of a matrix of distances, or a list of neighbours.
struct DistanceRecord {
  struct Correlation {
    std::string file;
    double spearman = 0;
  };

  Content content = Content::distances;
  std::string metric;
  std::string normalize;
  std::string layer;
  std::string features;
  std::optional<Correlation> against;
  std::string features_provenance;  ///< As stored, or empty.
};

struct ClassifierRecord {
  std::string features;             ///< The file that it was trained on.
  Field layer;                      ///< As that file has it.
  std::string features_provenance;  ///< As stored, or empty.
  std::vector<std::int64_t> class_sizes;
  double penalty = 0;
  std::optional<int> selected;        ///< The prototypes that it was asked to keep.
  ModelRecord model;                  ///< Whose last stage is the layer. Empty if that is unknown.
  std::optional<Extent2> image_size;  ///< Of the first training image.
};

/// Of predictions or detections.
struct AnswerRecord {
  Content content = Content::predictions;
  std::string classifier;
  std::string device;    ///< Empty if nothing was computed.
  std::string settings;  ///< Of the job, as JSON.
};

/// The text that a file stores.
std::string to_text(const FeatureRecord& record);
std::string to_text(const FilterRecord& record);
std::string to_text(const LayerRecord& record);
std::string to_text(const DistanceRecord& record);
std::string to_text(const ClassifierRecord& record);
std::string to_text(const AnswerRecord& record);
/// The first keys of any record: the format, its version, and the program's.
Json start_record(Content content);

/// A stored provenance, parsed. Other programs may put any text there, and people edit files, so
/// reading one never fails. What needs a whole record asks for it, and that can fail.
class Provenance {
 public:
  Provenance() = default;
  explicit Provenance(std::string stored);
  /// That of a file, from inside it or from its sidecar. Empty if none can be read.
  static Provenance of_file(const std::filesystem::path& path);

  const std::string& text() const { return text_; }
  /// Null if it is empty, and a string if it is not JSON.
  Json json() const;

  /// Such as "features", if a version of hmax wrote it; else empty.
  const std::string& content_name() const { return content_name_; }
  std::optional<Content> content() const { return content_named(content_name_); }
  const std::string& program_version() const { return program_version_; }

  /// Null unless it is a sound record of this kind.
  template <class Record>
  const Record* record() const {
    return std::get_if<Record>(&record_);
  }
  /// Throws UsageError, naming the file, unless it is a sound record of features.
  const FeatureRecord& features(const std::string& file) const;
  /// Likewise, and of a format that this version knows.
  const ClassifierRecord& classifier(const std::string& file) const;
  /// The layers of a feature file, which need only that part of the record to be sound. None if
  /// another program wrote it. Throws UsageError for any other content, or a later format.
  std::vector<Field> feature_layers(const std::string& file) const;

 private:
  void check_version(const std::string& file, Content content) const;

  std::string text_;
  std::string content_name_;
  std::string program_version_;
  std::int64_t format_version_ = 0;
  std::vector<Field> layers_;
  std::variant<std::monostate, FeatureRecord, FilterRecord, LayerRecord, DistanceRecord,
               ClassifierRecord, AnswerRecord>
      record_;
  std::string damage_;  ///< Why there is no record of the content.
};

}  // namespace hmax
