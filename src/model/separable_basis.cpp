#include "model/separable_basis.h"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

#include "model/linear_algebra.h"

namespace hmax {
namespace {

/// More prototypes than this hardly change the basis.
constexpr int kSamples = 256;

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Some of the prototypes, centred and at most 1 in size, as [sample][depth, y, x].
Matrix sample(const FilterGroup& group, std::span<const float> centre) {
  const int stride = divide_up(group.size(), kSamples);
  const std::int64_t cells = group.shape.plane().size();
  Matrix samples(divide_up(group.size(), stride), group.shape.size());
  for (int i = 0; i < samples.rows(); ++i) {
    const std::span<const float> filter = group.filter(i * stride);
    for (int d = 0; d < group.shape.depth; ++d) {
      samples.row(i).segment(d * cells, cells) =
          Eigen::Map<const Eigen::RowVectorXf>(&filter[d * cells], cells).array() - centre[d];
    }
  }
  const float largest = samples.cwiseAbs().maxCoeff();
  if (largest > 0) samples /= largest;
  return samples;
}

/// Returns the principal directions of the last axis of `values`, which has `size` elements. The
/// values become coefficients along that axis, and it becomes their first.
std::vector<float> expand_last_axis(Matrix& values, int size) {
  const Eigen::Map<const Matrix> runs(values.data(), values.size() / size, size);
  const Matrix covariance = runs.transpose() * runs;
  const std::vector<double> exact =
      principal_axes({covariance.data(), covariance.data() + covariance.size()}, size).directions;
  std::vector<float> directions(exact.begin(), exact.end());
  values = Matrix(Eigen::Map<const Matrix>(directions.data(), size, size) * runs.transpose());
  return directions;
}

}  // namespace

bool SeparableBasis::suits(Extent3 shape) {
  return std::max({shape.depth, shape.height, shape.width}) <= kLongestAxis;
}

SeparableBasis::SeparableBasis(const FilterGroup& group, std::span<const float> centre)
    : shape(group.shape) {
  Matrix values = sample(group, centre);
  const Eigen::Index samples = values.rows();
  across = expand_last_axis(values, shape.width);
  down = expand_last_axis(values, shape.height);
  mixes = expand_last_axis(values, shape.depth);
  const Eigen::VectorXf power =
      Eigen::Map<const Matrix>(values.data(), shape.size(), samples).rowwise().squaredNorm();

  for (int d = 0; d < shape.depth; ++d) {
    for (int y = 0; y < shape.height; ++y) {
      for (int x = 0; x < shape.width; ++x) order.push_back({d, y, x});
    }
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](Offset3 at) { return power[shape.index(at)]; });
}

std::vector<float> SeparableBasis::vector(int rank) const {
  const Offset3 rows = order[rank];
  std::vector<float> values;
  values.reserve(shape.size());
  for (const float mix : std::span(mixes).subspan(rows.d * shape.depth, shape.depth)) {
    for (const float y : std::span(down).subspan(rows.y * shape.height, shape.height)) {
      for (const float x : std::span(across).subspan(rows.x * shape.width, shape.width))
        values.push_back(mix * y * x);
    }
  }
  return values;
}

std::vector<float> channel_means(std::span<const FilterGroup> groups) {
  std::vector<double> sums(groups.front().shape.depth);
  double count = 0;
  for (const FilterGroup& group : groups) {
    const std::int64_t cells = group.shape.plane().size();
    for (std::int64_t plane = 0; plane * cells < std::ssize(group.values); ++plane) {
      const auto values = std::span(group.values).subspan(plane * cells, cells);
      sums[plane % group.shape.depth] += std::reduce(values.begin(), values.end(), 0.0);
    }
    count += static_cast<double>(cells * group.size());
  }
  for (double& sum : sums) sum /= count;
  return {sums.begin(), sums.end()};
}

}  // namespace hmax
