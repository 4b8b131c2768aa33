#include "model/principal_axes.h"

#include <Eigen/Eigenvalues>

namespace hmax {

PrincipalAxes principal_axes(const std::vector<double>& covariance, int size) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      Eigen::Map<const Eigen::MatrixXd>(covariance.data(), size, size));
  PrincipalAxes axes;
  for (int k = size - 1; k >= 0; --k) {
    axes.variances.push_back(solver.eigenvalues()(k));
    for (int i = 0; i < size; ++i) axes.directions.push_back(solver.eigenvectors()(i, k));
  }
  return axes;
}

}  // namespace hmax
