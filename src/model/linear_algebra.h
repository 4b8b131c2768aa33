#pragma once

#include <vector>

namespace hmax {

struct PrincipalAxes {
  std::vector<double> variances;   ///< Largest first.
  std::vector<double> directions;  ///< One orthonormal row for each variance.
};

/// The eigenvalues and eigenvectors of a symmetric `size` x `size` matrix.
PrincipalAxes principal_axes(const std::vector<double>& covariance, int size);

/// A square matrix is the transpose of `turn` times `triangle`. Both are stored row by row.
struct TriangularForm {
  std::vector<float> turn;      ///< Orthonormal.
  std::vector<float> triangle;  ///< Zero below the diagonal.
};
TriangularForm triangular_form(const std::vector<float>& matrix, int size);

/// The dot product of each row of `a` with each row of `b`, as [row of a][row of b].
std::vector<double> row_products(const std::vector<double>& a, const std::vector<double>& b,
                                 int length);

}  // namespace hmax
