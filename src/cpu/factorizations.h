// Ways to write the parts of some filters as profiles down the rows times weights across them.
#pragma once

#include <vector>

namespace hmax::cpu {

/// The weights of one folded part, as [column][row], both counted from the middle outwards.
using Quarter = std::vector<std::vector<double>>;

struct Factorization {
  /// Adds `weight` times the first `length` values of a profile to one column of a part.
  struct Term {
    int part = 0;
    int column = 0;
    int profile = 0;
    int length = 0;
    double weight = 0;
  };

  std::vector<std::vector<double>> profiles;
  std::vector<Term> terms;
};

/// Each row is a profile, and each weight that is not 0 a term. It suits many parts, which share
/// their loads, and parts that are largely empty, such as the lobes of opponent filters.
Factorization by_cells(const std::vector<Quarter>& parts);

/// The profiles are a basis of all columns. It suits separable filters, such as the derivatives of
/// a Gaussian, at a cost in their side and not their area.
Factorization by_rank(const std::vector<Quarter>& parts);

/// Each column is a profile, unless it is a multiple of the start of a longer one, plus perhaps a
/// constant in each lobe. An upright Gabor filter then needs only one, as its columns are the
/// chords of a disc, and its two lobes need few.
Factorization by_chords(const std::vector<Quarter>& parts);

}  // namespace hmax::cpu
