#include "recognition/shifted_solver.h"

#include <tbb/parallel_for.h>

#include <Eigen/Householder>
#include <algorithm>

namespace hmax {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// By Householder's reflections. Eigen::Tridiagonalization can take minutes, and cannot be stopped.
ShiftedSolver::ShiftedSolver(MatrixXd matrix, const Observer& observer)
    : q(MatrixXd::Identity(matrix.rows(), matrix.rows())), beside_(matrix.rows() - 1) {
  const Index side = matrix.rows();
  VectorXd factors(side - 1);
  for (Index i = 0; i + 1 < side; ++i) {
    observer.stop_if_cancelled();
    // With H = I - t v v', H A H is A - v w' - w v'. The vectors v stay below the diagonal.
    auto v = matrix.col(i).tail(side - i - 1);
    v.makeHouseholderInPlace(factors[i], beside_[i]);
    v[0] = 1;
    auto rest = matrix.bottomRightCorner(v.size(), v.size());
    VectorXd w = rest.selfadjointView<Eigen::Lower>() * (factors[i] * v);
    w -= factors[i] / 2 * w.dot(v) * v;
    rest.selfadjointView<Eigen::Lower>().rankUpdate(v, w, -1);
  }
  diagonal_ = matrix.diagonal();

  constexpr Index kColumns = 256;
  tbb::parallel_for(Index{0}, side, kColumns, [&](Index first) {
    observer.stop_if_cancelled();
    auto columns = q.middleCols(first, std::min(kColumns, side - first));
    // Later reflections leave these columns of the identity as they are.
    columns.applyOnTheLeft(Eigen::householderSequence(matrix, factors)
                               .setShift(1)
                               .setLength(first + columns.cols() - 1));
  });
}

MatrixXd ShiftedSolver::solve(MatrixXd b, double shift) const {
  VectorXd pivots = diagonal_.array() + shift;
  for (Index i = 1; i < b.cols(); ++i) {
    const double ratio = beside_[i - 1] / pivots[i - 1];
    pivots[i] -= ratio * beside_[i - 1];
    b.col(i) -= ratio * b.col(i - 1);
  }
  for (Index i = b.cols() - 1; i >= 0; --i) {
    if (i + 1 < b.cols()) b.col(i) -= beside_[i] * b.col(i + 1);
    b.col(i) /= pivots[i];
  }
  return b;
}

}  // namespace hmax
