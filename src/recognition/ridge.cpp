#include "recognition/ridge.h"

#include <tbb/parallel_for.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "core/extent.h"
#include "recognition/shifted_solver.h"

namespace hmax {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::MatrixXf;
using Eigen::VectorXd;

constexpr Index kTile = 256;

/// Calls work(first, count) for stretches of [0, size), in parallel. Their bounds do not depend on
/// the number of threads, so neither do results.
template <class Work>
void for_each_tile(Index size, const Work& work) {
  tbb::parallel_for(Index{0}, size, kTile,
                    [&](Index first) { work(first, std::min(kTile, size - first)); });
}

/// Writes standardised rows, from `first` on, to the columns of `out`.
void standardise(const FeatureRows& rows, const Scaling& scaling, Index first,
                 Eigen::Ref<MatrixXf> out) {
  for (Index i = 0; i < out.cols(); ++i) {
    const float* row = rows[first + i];
    for (Index f = 0; f < rows.width; ++f) out(f, i) = static_cast<float>(scaling(row, f));
  }
}

/// The lower triangle of a' a. Floats are multiplied, in stretches that are summed as doubles.
template <class Matrix>
MatrixXd gram(const Matrix& a, const Observer& observer) {
  constexpr Index kDepth = 1024;
  MatrixXd result = MatrixXd::Zero(a.cols(), a.cols());
  for_each_tile(a.cols(), [&](Index top, Index height) {
    for_each_tile(top + height, [&](Index left, Index width) {
      MatrixXf part(height, width);
      for (Index k = 0; k < a.rows(); k += kDepth) {
        observer.stop_if_cancelled();
        const Index depth = std::min(kDepth, a.rows() - k);
        part.noalias() =
            a.block(k, top, depth, height).transpose() * a.block(k, left, depth, width);
        result.block(top, left, height, width) += part.cast<double>();
      }
    });
  });
  return result;
}

/// Ridge regression without a bias, through the smaller of the two Gram matrices.
class Regression {
 public:
  /// `x` is [features, rows] and `targets` [rows, classes]. Both are centred by the weights, whose
  /// mean is 1, and each row is then multiplied by its entry in `roots`: the root of its weight.
  Regression(const MatrixXf& x, const MatrixXd& targets, const VectorXd& roots,
             const Observer& observer)
      : x_(x),
        targets_(targets),
        roots_(roots),
        observer_(observer),
        dual_(x.cols() <= x.rows()),
        solver_(dual_ ? lifted(gram(x, observer)) : gram(x.transpose(), observer), observer) {
    const MatrixXd right = dual_ ? targets : MatrixXd((x * targets.cast<float>()).cast<double>());
    rotated_ = right.transpose() * solver_.q;
  }

  /// For each penalty, the squared error of every row under the model of all other rows.
  VectorXd leave_one_out_errors(const std::vector<double>& penalties) const {
    std::vector<MatrixXd> solutions;
    solutions.reserve(penalties.size());
    for (const double penalty : penalties) solutions.push_back(solver_.solve(rotated_, penalty));

    MatrixXd errors(penalties.size(), divide_up(x_.cols(), kTile));
    for_each_tile(x_.cols(), [&](Index first, Index count) {
      const MatrixXd basis = basis_rows(first, count);
      for (Index p = 0; p < errors.rows(); ++p) {
        observer_.stop_if_cancelled();
        errors(p, first / kTile) = left_out(first, basis, solutions[p], penalties[p]).squaredNorm();
      }
    });
    return errors.rowwise().sum();
  }

  /// [rows, classes]: what each row lacks of its target, under the model of all other rows.
  MatrixXd leave_one_out_residuals(double penalty) const {
    const MatrixXd solution = solver_.solve(rotated_, penalty);
    MatrixXd residuals(targets_.rows(), targets_.cols());
    for_each_tile(x_.cols(), [&](Index first, Index count) {
      observer_.stop_if_cancelled();
      residuals.middleRows(first, count) =
          left_out(first, basis_rows(first, count), solution, penalty);
    });
    return residuals.array().colwise() / roots_.array();
  }

  /// [features, classes]
  MatrixXf weights(double penalty) const {
    MatrixXf solution = (solver_.q * solver_.solve(rotated_, penalty).transpose()).cast<float>();
    if (dual_) return x_ * solution;
    return solution;
  }

 private:
  double rows() const { return static_cast<double>(x_.cols()); }
  /// Centring leaves the rows' Gram matrix singular along `roots_`. This eigenvalue is put
  /// there, which changes no solution and keeps rounding errors from being amplified.
  double lift() const { return static_cast<double>(x_.rows()); }

  MatrixXd lifted(MatrixXd lower) const {
    lower.selfadjointView<Eigen::Lower>().rankUpdate(roots_, lift() / rows());
    return lower;
  }

  MatrixXd basis_rows(Index first, Index count) const {
    if (dual_) return solver_.q.middleRows(first, count);
    const MatrixXd columns = x_.middleCols(first, count).cast<double>();
    return columns.transpose() * solver_.q;
  }

  /// Leaving out row i divides its residual r_i by 1 - h_i, where h_i is its leverage, the bias
  /// included. With n centred rows x_i in X (the transpose of `x_`), their targets y_i in Y, the
  /// coefficients W, the penalty p, and the rows' weights s_i, whose roots are u,
  ///
  ///     primal:  r_i = y_i - x_i W,       1 - h_i = 1 - s_i/n - x_i (X'X + p I)^-1 x_i',
  ///     dual:    r_i = p (G^-1 Y)_i,      1 - h_i = p ((G^-1)_ii - s_i / (n (lift + p))),
  ///
  /// where G = X X' + p I + (lift / n) u u'. The dual's last term takes the direction u
  /// back out of G^-1. `form` is the quadratic form in either line.
  MatrixXd left_out(Index first, const MatrixXd& basis, const MatrixXd& solution,
                    double penalty) const {
    const VectorXd form = solver_.solve(basis, penalty).cwiseProduct(basis).rowwise().sum();
    MatrixXd residuals = basis * solution.transpose();
    const Eigen::ArrayXd shares = roots_.segment(first, basis.rows()).array().square() / rows();
    Eigen::ArrayXd room;
    if (dual_) {
      residuals *= penalty;
      room = penalty * (form.array() - shares / (lift() + penalty));
    } else {
      residuals = targets_.middleRows(first, basis.rows()) - residuals;
      room = 1 - shares - form.array();
    }
    return residuals.array().colwise() / room;
  }

  const MatrixXf& x_;
  const MatrixXd& targets_;
  const VectorXd& roots_;
  const Observer& observer_;
  bool dual_;
  ShiftedSolver solver_;
  MatrixXd rotated_;  ///< The right-hand sides, one a row, times Q.
};

double best_penalty(const Regression& regression, const std::vector<double>& candidates) {
  Index best = 0;
  regression.leave_one_out_errors(candidates).minCoeff(&best);
  return candidates[best];
}

/// max(rows, features) times 10^-4, 10^-3.5, ... 10^3. The first factor is the mean eigenvalue of
/// the Gram matrix of standardised features.
std::vector<double> candidate_penalties(std::int64_t rows, std::int64_t features) {
  std::vector<double> penalties;
  for (int half_decade = -8; half_decade <= 6; ++half_decade) {
    penalties.push_back(static_cast<double>(std::max(rows, features)) *
                        std::pow(10.0, half_decade / 2.0));
  }
  return penalties;
}

VectorXd row_weights(std::span<const int> labels, int classes, ClassWeight class_weight) {
  const Index rows = std::ssize(labels);
  if (class_weight == ClassWeight::none) return VectorXd::Ones(rows);
  std::vector<double> sizes(classes);
  for (const int label : labels) ++sizes[label];
  return VectorXd::NullaryExpr(rows, [&](Index i) { return rows / (classes * sizes[labels[i]]); });
}

}  // namespace

double bytes_to_fit(std::int64_t rows, std::int64_t features, std::int64_t classes) {
  const auto n = static_cast<double>(rows);
  const auto f = static_cast<double>(features);
  const auto c = static_cast<double>(classes);
  const double side = std::min(n, f);
  const auto penalties = static_cast<double>(candidate_penalties(rows, features).size());
  // The standardised rows; the Gram matrix and its factors; targets, solutions and weights; counts.
  return 4 * n * f + 24 * side * side + c * (32 * n + 8 * (penalties + 3) * side + 8 * f) +
         16 * c * c;
}

RidgeFit fit_ridge(const FeatureRows& rows, std::span<const int> labels, int classes,
                   const RidgeSettings& settings, const Observer& observer, HeldOut held_out) {
  RidgeFit fit{{zscore(rows)}};
  LinearClassifier& classifier = fit.classifier;
  const VectorXd weights = row_weights(labels, classes, settings.class_weight);
  const VectorXd roots = weights.cwiseSqrt();
  MatrixXf x(rows.width, rows.size());
  for_each_tile(rows.size(), [&](Index first, Index count) {
    standardise(rows, classifier.scaling, first, x.middleCols(first, count));
  });
  VectorXd centre = VectorXd::Zero(rows.width);
  for (Index i = 0; i < rows.size(); ++i)
    centre += weights[i] / rows.size() * x.col(i).cast<double>();
  x.colwise() -= centre.cast<float>();
  x.array().rowwise() *= roots.transpose().array().cast<float>();
  MatrixXd aims = MatrixXd::Constant(rows.size(), classes, -1);
  for (Index i = 0; i < rows.size(); ++i) aims(i, labels[i]) = 1;
  const Eigen::RowVectorXd means = weights.transpose() * aims / rows.size();
  const MatrixXd targets = roots.asDiagonal() * (aims.rowwise() - means);

  const Regression regression(x, targets, roots, observer);
  fit.penalty = settings.penalty
                    ? *settings.penalty
                    : best_penalty(regression, candidate_penalties(rows.size(), rows.width));
  const MatrixXf found = regression.weights(fit.penalty);
  classifier.weights.assign(found.data(), found.data() + found.size());
  for (int c = 0; c < classes; ++c)
    classifier.biases.push_back(
        static_cast<float>(means[c] - centre.dot(found.col(c).cast<double>())));
  if (held_out == HeldOut::wanted) {
    const MatrixXf scores =
        (aims - regression.leave_one_out_residuals(fit.penalty)).transpose().cast<float>();
    fit.held_out.assign(scores.data(), scores.data() + scores.size());
  }
  return fit;
}

std::vector<float> score_rows(const LinearClassifier& classifier, const FeatureRows& rows) {
  // Every product has this many columns, as its shape decides the order of its sums.
  constexpr Index kRowsAtOnce = 32;
  const Index classes = classifier.classes();
  const Eigen::Map<const Eigen::VectorXf> biases(classifier.biases.data(), classes);
  const Eigen::Map<const MatrixXf> weights(classifier.weights.data(), rows.width, classes);
  std::vector<float> scores(rows.size() * classes);
  Eigen::Map<MatrixXf> all(scores.data(), classes, rows.size());
  tbb::parallel_for(Index{0}, Index{rows.size()}, kRowsAtOnce, [&](Index first) {
    const Index count = std::min<std::int64_t>(kRowsAtOnce, rows.size() - first);
    MatrixXf x = MatrixXf::Zero(rows.width, kRowsAtOnce);
    standardise(rows, classifier.scaling, first, x.leftCols(count));
    const MatrixXf products = weights.transpose() * x;
    all.middleCols(first, count) = products.leftCols(count).colwise() + biases;
  });
  return scores;
}

std::vector<int> best_classes(std::span<const float> scores, std::int64_t classes) {
  std::vector<int> best;
  for (; !scores.empty(); scores = scores.subspan(classes))
    best.push_back(
        static_cast<int>(std::ranges::max_element(scores.first(classes)) - scores.begin()));
  return best;
}

}  // namespace hmax
