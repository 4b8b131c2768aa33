// The classes of a feature file, and whether two files can be set against each other.
#pragma once

#include "features/features.h"

namespace hmax {

inline constexpr int kUnlabelled = -1;

/// The distinct labels that are not empty, in natural order.
std::vector<std::string> classes_of(const std::vector<std::string>& labels);
/// Throws UsageError, naming the file, for a label that is neither empty nor one of `classes`.
std::vector<int> number_labels(const std::vector<std::string>& labels,
                               const std::vector<std::string>& classes, const std::string& name);

/// Labels that only look different are made the same, and those that may be are pointed out.
void unify_labels(Features& file, const Notify& warn);

/// Throws UsageError if no image has a label, and warns if some have none.
void check_labelled(const Features& file, const Notify& warn);
/// As `check_labelled`, and there must be two classes.
std::vector<std::string> classes_in(const Features& file, const Notify& warn);

/// The counterpart in `other` of the `trained` layer, whose file has that name and provenance.
/// Throws UsageError if it was made in another way.
const Field& matching_layer(const Field& trained, const std::string& file,
                            const Provenance& provenance, const Features& other);

}  // namespace hmax
