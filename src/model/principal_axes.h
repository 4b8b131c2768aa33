#pragma once

#include <vector>

namespace hmax {

struct PrincipalAxes {
  std::vector<double> variances;   ///< Largest first.
  std::vector<double> directions;  ///< One orthonormal row for each variance.
};

/// The eigenvalues and eigenvectors of a symmetric `size` x `size` matrix.
PrincipalAxes principal_axes(const std::vector<double>& covariance, int size);

}  // namespace hmax
