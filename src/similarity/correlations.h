// The correlation of the images' distances with other matrices.
#pragma once

#include "similarity/pairing.h"
#include "similarity/spearman.h"

namespace hmax {

/// The matrices of one file, paired with the images.
struct PairedRdms {
  RdmSet set;
  Pairing pairing;

  /// Of two images. NaN if it has none.
  double value(const Rdm& matrix, std::int64_t image, std::int64_t other) const;
};

/// Similarities become distances by a change of sign. Unless they `are_similarities`, it throws
/// UsageError for matrices that look like them.
void make_distances(RdmSet& set, bool are_similarities);

struct Correlation : RankCorrelation {
  std::string matrix;              ///< Its name within the file, if it has one.
  int mean_of = 0;                 ///< If not 0, it is with the mean of so many matrices.
  std::int64_t pairs = 0;          ///< That it was taken over.
  std::int64_t missing_pairs = 0;  ///< Of the images that have a row, but without some value.
};

/// Of one model with one file.
struct Correlations {
  std::string file;
  MatchBy paired_by = MatchBy::position;
  std::int64_t images = 0;  ///< That have a row.
  /// One for each matrix, and after a file's several one for their mean.
  std::vector<Correlation> each;
  /// The mean over the matrices of their correlations, which is what a noise ceiling bounds.
  RankCorrelation average;
};

/// `distances` is [images, images]. Throws UsageError if no correlation at all is defined.
Correlations correlate(std::span<const float> distances, const PairedRdms& other,
                       std::span<const PairedRdms> controls, Bootstrap bootstrap,
                       const Observer& observer);

/// Over the pairs that all of its matrices have, which must be several.
std::optional<ConfidenceInterval> noise_ceiling(const PairedRdms& subjects);

}  // namespace hmax
