#include "model/linear_algebra.h"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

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

TriangularForm triangular_form(const std::vector<float>& matrix, int size) {
  // Eigen's columns are our rows.
  const Eigen::HouseholderQR<Eigen::MatrixXd> factors(
      Eigen::Map<const Eigen::MatrixXf>(matrix.data(), size, size).transpose().cast<double>());
  const Eigen::MatrixXd turn = factors.householderQ();
  TriangularForm form{{turn.data(), turn.data() + turn.size()}, std::vector<float>(matrix.size())};
  for (int i = 0; i < size; ++i) {
    for (int j = i; j < size; ++j)
      form.triangle[std::int64_t{i} * size + j] = static_cast<float>(factors.matrixQR()(i, j));
  }
  return form;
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
