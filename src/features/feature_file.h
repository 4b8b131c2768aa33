// Feature files: one row an image, in .npz, .npy, .mat, .h5, .csv or .libsvm.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model_files/provenance.h"
#include "store/file_formats.h"
#include "system/output_file.h"

namespace hmax {

/// What a file says of the image behind each of its rows.
struct RowNames {
  std::vector<std::string> paths;   ///< Row numbers from 1, where the file has no names.
  std::vector<std::string> labels;  ///< Empty strings, where the file has none.
  bool has_paths = true;

  std::int64_t rows() const { return std::ssize(paths); }
};

/// The arrays of a feature file that are no layer.
inline constexpr std::array kRowArrays{"paths", "labels", "provenance"};
/// A further one, where there are frames of a video.
inline constexpr const char* kTimesArray = "times";

/// Features to be written, which are fetched as needed.
struct FeatureTable {
  std::int64_t rows = 0;
  std::vector<Field> fields;
  /// Fills `values` from one row, in which the fields follow each other, starting at `column`.
  std::function<void(std::int64_t row, std::int64_t column, std::span<float> values)> read;
  std::function<std::string(std::int64_t row)> path;
  std::function<std::string(std::int64_t row)> label;
  /// In seconds, and NaN for what is no frame. Empty unless the input has a video.
  std::function<double(std::int64_t row)> time;
  /// Every label of every shard, as valid UTF-8, in the order that LIBSVM numbers them.
  std::span<const std::string> classes;
  std::function<std::string()> provenance;  ///< JSON. NumPy and text files ask after the values.
};

/// Streams a table, which it borrows, to the format that the extension picks. The file appears only
/// with `commit`.
class FeatureWriter {
 public:
  FeatureWriter(const FeatureTable& table, const std::filesystem::path& path);
  void commit(Durability durability = Durability::synced);

 private:
  const FeatureTable* table_;
  FileFormat format_;
  OutputFile file_;
};

/// Close for binary formats, and a fair guess for text. `read` is not called.
double expected_size_bytes(const FeatureTable& table, const std::filesystem::path& path);

/// A feature file, open for reading. Files from other programs may lack names and provenance.
/// Whatever is wrong with one is a UsageError that names it.
class FeatureFile : public RowNames {
 public:
  using RowVisitor = std::function<void(std::int64_t row, std::span<const float> values)>;

  /// `wanted_layer` picks among the arrays of another program's file.
  static std::unique_ptr<FeatureFile> open(const std::filesystem::path& path,
                                           const std::string& wanted_layer = {});
  virtual ~FeatureFile() = default;

  /// Throws UsageError unless hmax extract wrote the file, with the rows that it has now.
  const FeatureRecord& record() const;
  /// The layer called `wanted`, or the last one if that is empty.
  const Field& layer(const std::string& wanted) const;
  /// A whole layer, as [rows, width].
  std::vector<float> read(const Field& field) const;
  /// Streams each row's `fields`, joined in the order given. Every value is finite.
  void for_each_row(std::span<const Field> fields, const RowVisitor& visit) const;

  /// A sparse file leaves zeros out, and so may lack columns at either end that `other` has.
  virtual void align_with(const FeatureFile& /*other*/) {}

  std::string name;
  std::vector<Field> layers;
  std::optional<std::vector<double>> times;  ///< As FeatureTable has them.
  Provenance provenance;
  std::vector<std::string> warnings;  ///< Of what the file holds, but is not used.

 protected:
  [[noreturn]] void fail(const std::string& cause) const;
  void add_warning(const std::string& message) { warnings.push_back(name + ": " + message); }
  /// Checks the names against the number of rows, and fills in those that are missing.
  void complete_names(std::int64_t count);

 private:
  virtual void read_rows(std::span<const Field> fields, const RowVisitor& visit) const = 0;
};

}  // namespace hmax
