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

std::vector<double> row_products(const std::vector<double>& a, const std::vector<double>& b,
                                 int length) {
  // Eigen's columns are our rows.
  const Eigen::Map<const Eigen::MatrixXd> left(b.data(), length, std::ssize(b) / length);
  const Eigen::Map<const Eigen::MatrixXd> right(a.data(), length, std::ssize(a) / length);
  std::vector<double> products(left.cols() * right.cols());
  Eigen::Map<Eigen::MatrixXd>(products.data(), left.cols(), right.cols()).noalias() =
      left.transpose() * right;
  return products;
}

}  // namespace hmax
