#pragma once

#include <Eigen/Core>

#include "core/observer.h"

namespace hmax {

/// A symmetric matrix as Q T Q', with T tridiagonal. This makes a solve for each further shift as
/// cheap as eigenvectors would, at a third of their cost.
class ShiftedSolver {
 public:
  /// Of its lower triangle.
  ShiftedSolver(Eigen::MatrixXd matrix, const Observer& observer);

  /// b (T + shift I)^-1
  Eigen::MatrixXd solve(Eigen::MatrixXd b, double shift) const;

  Eigen::MatrixXd q;

 private:
  Eigen::VectorXd diagonal_;
  Eigen::VectorXd beside_;
};

}  // namespace hmax
