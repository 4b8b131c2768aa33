// The classes of a feature file, and whether two files can be set against each other.
#pragma once

#include "features/features.h"

namespace hmax {

inline constexpr int kUnlabelled = -1;

/// The distinct labels that are not empty, in natural order.
std::vector<std::string> classes_of(const std::vector<std::string>& labels);
/// As a record stores them: made valid UTF-8, and with the empty label too.
std::vector<std::string> sorted_classes(const std::set<std::string>& labels);

/// Throws UsageError, naming the file, for a label that is neither empty nor one of `classes`.
std::vector<int> number_labels(const std::vector<std::string>& labels,
                               const std::vector<std::string>& classes, const std::string& name);

/// What is the same for labels that differ only in blanks, in how accents are stored, or as 1 and
/// 1.0 do.
std::string label_key(const std::string& label);
/// Such labels get one spelling in all the files. Throws UsageError for two that may or may not be
/// one class: words in another letter case, and other spellings of one number.
void unify_labels(std::span<Features* const> files, const Notify& warn);

/// Throws UsageError if no image has a label, and warns if some have none.
void check_labelled(const Features& file, const Notify& warn);
/// As `check_labelled`, and there must be two classes.
std::vector<std::string> classes_in(const Features& file, const Notify& warn);

/// Throws UsageError if its classes are the folders train, test and the like.
void refuse_splits_as_classes(const Features& file, const std::vector<std::string>& classes);

/// A layer that a classifier is trained on.
struct TrainedLayer {
  Field field;
  std::vector<std::string> headings;  ///< As Features has them; may be empty.
  Provenance provenance;              ///< Of its file.
};

TrainedLayer trained_layer(const Features& file, const std::string& wanted);

struct MatchingLayer {
  Field field;
  std::vector<std::int32_t> columns;  ///< Where it has each of the trained layer's.
};

/// The counterpart in `other`. Throws UsageError, which calls the trained layer's source `file`, if
/// it was made in another way or has other columns.
MatchingLayer matching_layer(const TrainedLayer& trained, const std::string& file,
                             const Features& other);

}  // namespace hmax
