// Representational dissimilarity matrices (RDMs) from other programs, such as those of a brain.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arrays/array.h"

namespace hmax {

struct Rdm {
  std::string name;           ///< Within a file of several, such as "RDMs(2) hIT | BE".
  std::vector<double> pairs;  ///< Above the diagonal, row by row. A missing one is NaN.
  /// Whether its diagonal is that of similarities. None if it has no diagonal.
  std::optional<bool> is_similarity;
};

/// Something in the file that may name the rows.
struct NameList {
  std::string source;  ///< Such as "the first column".
  std::vector<std::string> names;
  bool may_be_data = false;  ///< They are numbers, in a variable that could mean anything.
};

/// Matrices of the same stimuli.
struct RdmSet {
  std::string file;
  std::string stored_shape;  ///< Of one matrix, such as "92 x 92".
  std::int64_t side = 0;     ///< 0 if that is the shape of no RDM.
  std::vector<Rdm> matrices;
  std::vector<NameList> name_lists;  ///< Each has `side` names.
  std::string unreadable_names;      ///< Why something else that may name the rows cannot be read.
  std::string other_text;            ///< Titles, comments and whatever else of a table is not used.
  std::vector<std::string> variables;  ///< Those that were asked for, and found.

  /// Where the pair of two different rows is in Rdm::pairs.
  std::int64_t place_of(std::int64_t row, std::int64_t other) const;
  /// Adds a square matrix, of which one triangle may be empty.
  void add_square(std::string name, std::span<const double> matrix);
  void add_pairs(std::string name, std::vector<double> pairs);
};

/// The side of the matrix that has so many pairs, or 0 if none has.
std::int64_t side_with_pairs(std::int64_t pairs);

/// Reads one of `rdm_formats`. Of a file with several variables it takes those among `variables`,
/// or else the only one that can be meant for so many `images`. That number never decides how
/// a table or an array is read. Whatever is wrong is a UsageError.
RdmSet read_rdms(const std::filesystem::path& path, std::span<const std::string> variables,
                 std::int64_t images);

/// The readers that it chooses from.
RdmSet read_rdm_table(const std::filesystem::path& path);
RdmSet read_rdm_arrays(const std::filesystem::path& path, std::span<const std::string> variables,
                       std::int64_t images);

}  // namespace hmax
