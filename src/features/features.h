// Rows of features, one for each image, wherever they are kept.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include "core/message.h"
#include "features/feature_record.h"

namespace hmax {

/// The arrays of a feature file that are no layer.
inline constexpr std::array kRowArrays{"paths", "labels", "provenance"};
/// A further one, where there are frames of a video.
inline constexpr const char* kTimesArray = "times";

/// Such as c2: a layer that has lost its provenance is still known by that.
bool is_named_as_a_stage(const std::string& layer);

/// Those from other programs may lack names and provenance. Whatever is wrong with them is a
/// UsageError that names them.
class Features {
 public:
  /// Fills `values` from one row, in which the `fields` follow each other, starting at `column`.
  /// A feature file gives only whole fields, and its rows in order.
  using Read = std::function<void(std::int64_t row, std::int64_t column, std::span<float> values)>;
  using RowVisitor = std::function<void(std::int64_t row, std::span<const float> values)>;

  virtual ~Features() = default;
  virtual Read start_reading() const = 0;
  /// A sparse file leaves zeros out, and so may lack columns at either end that `other` has.
  virtual void align_with(const Features& /*other*/) {}

  std::int64_t rows() const { return std::ssize(paths); }
  bool is_ours() const { return provenance.content() == Content::features; }
  /// Throws UsageError unless hmax extract made them, with the rows that they have now.
  const FeatureRecord& intact_record() const;
  /// Reads all fields, for a visitor that may be null, and gives what FeatureRecord::values_hash
  /// should be. It needs an `intact_record`.
  Hash hash_values(const RowVisitor& visit = nullptr) const;
  /// The same, and throws UsageError if the record has another.
  void check_values(const RowVisitor& visit = nullptr) const;
  /// The layer called `wanted`. If that is empty, the last of hmax's, or another program's only
  /// one.
  const Field& layer(const std::string& wanted) const;
  /// The layers, and then any matches.
  std::vector<Field> fields() const;
  /// The files that the images came from, and that may be the same as `other`.
  std::vector<std::string> images_called(const std::filesystem::path& other) const;

  /// A whole layer, as [rows, width].
  std::vector<float> read(const Field& field) const;
  /// Streams each row's `wanted` fields, joined in the order given. Every value is finite.
  void for_each_row(std::span<const Field> wanted, const RowVisitor& visit) const;

  std::string name;
  std::vector<std::string> paths;   ///< Row numbers from 1, unless it `has_paths`.
  std::vector<std::string> labels;  ///< Empty strings, where there are none.
  bool has_paths = true;
  std::set<std::string> other_labels;  ///< Of other shards, which LIBSVM numbers along.
  /// In seconds, and NaN for what is no frame. None unless the input has a video.
  std::optional<std::vector<double>> times;
  std::vector<Field> layers;
  /// Of each layer's columns, if they are another program's table.
  std::map<std::string, std::vector<std::string>> headings;
  Provenance provenance;
  std::optional<FeatureRecord> record;  ///< Unless the provenance is missing or damaged.
  std::vector<std::string> warnings;    ///< Of what a file holds, but is not used.

 protected:
  [[noreturn]] void fail(const std::string& cause) const;
  void add_warning(const std::string& message) { warnings.push_back(name + ": " + message); }
  /// With its layers, if hmax wrote it. Fails for any other content, or a later format.
  void take_provenance(std::string stored);
  /// Checks the names against the number of rows, and fills in those that are missing.
  void complete_names(std::int64_t count);
};

/// Whether a file is a video, an archive or a stack. An array of three axes or more is no matrix
/// of features, unless hmax wrote it.
bool holds_images(const std::string& path, const StackChoice& stack, const Provenance& provenance);

/// And not images, such as a stack in the same format.
bool is_feature_file(const std::string& input, const StackChoice& stack);

/// `layer` picks among the arrays of another program's file.
std::unique_ptr<Features> open_features(const std::filesystem::path& path,
                                        const std::string& layer = {}, const Notify& warn = {});

}  // namespace hmax
