// The correlation of the images' distances with other programs' matrices.
#pragma once

#include "similarity/pairing.h"
#include "similarity/spearman.h"

namespace hmax {

struct Correlation {
  std::string file;
  std::string matrix;  ///< Its name within the file, if it has one.
  int mean_of = 0;     ///< If not 0, it is the mean of so many matrices.
  MatchBy paired_by = MatchBy::position;
  std::int64_t images = 0;         ///< That have a row.
  std::int64_t pairs = 0;          ///< That it was taken over.
  std::int64_t missing_pairs = 0;  ///< Of those images, but without a value on one side.
  std::optional<double> spearman;  ///< None if the values on either side are all equal.
  std::optional<ConfidenceInterval> interval;
};

/// The matrices of one file, paired with the images.
struct PairedRdms {
  RdmSet set;
  Pairing pairing;
};

/// Reads and pairs each of `files`, so that what is wrong with one shows before any work.
/// Similarities become distances by a change of sign.
std::vector<PairedRdms> open_rdms(const Features& images, std::span<const std::string> files,
                                  std::span<const std::string> variables,
                                  std::optional<MatchBy> match, bool are_similarities,
                                  const Notify& warn);

/// One for each matrix, and after a file's several one for their mean. `distances` is [images,
/// images]. Throws UsageError if no correlation at all is defined for a file.
std::vector<Correlation> correlate(std::span<const float> distances, const PairedRdms& other,
                                   Bootstrap bootstrap, const Observer& observer);

}  // namespace hmax
