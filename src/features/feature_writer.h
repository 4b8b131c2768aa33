// Features to .npz, .npy, .mat, .h5, .csv or .libsvm.
#pragma once

#include "features/features.h"
#include "store/output.h"

namespace hmax {

/// Throws UsageError unless the output's format can hold rows of this recipe.
void check_format(const Output& output, const Recipe& recipe, bool has_times);

/// Returns once so many rows can be read. One more than there are stands for the provenance.
using Await = std::function<void(std::int64_t rows)>;

/// Streams features that can be read in any order. NumPy and text files ask for the provenance
/// after the values.
void write_features(const Features& features, const Output& output, const Await& await = {});

/// Close for binary formats, and a fair guess for text. No row is read.
double expected_size_bytes(const Features& features, const Output& output);

}  // namespace hmax
