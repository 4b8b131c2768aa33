#include "learn/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "cpu/dot_table.h"
#include "model/linear_algebra.h"

namespace hmax {
namespace {

double energy_of(std::span<const float> window) {
  return std::transform_reduce(window.begin(), window.end(), window.begin(), 0.0);
}

void scale(std::span<float> window, double factor) {
  for (float& value : window) value = static_cast<float>(value * factor);
}

std::vector<double> covariance_of(const Samples& samples, const std::vector<float>& mean) {
  constexpr int kRun = 1024;  // Windows summed in float32 before the sum goes on in double.
  const std::int64_t size = samples.shape.size();
  std::vector<double> covariance(size * size);
  std::vector<float> columns(size * kRun);
  for (std::int64_t first = 0; first < samples.count(); first += kRun) {
    for (int w = 0; w < kRun; ++w) {
      for (int i = 0; i < size; ++i) {
        columns[i * kRun + w] =
            first + w < samples.count() ? samples.values[(first + w) * size + i] - mean[i] : 0;
      }
    }
    cpu::dot_table(columns, columns, kRun, [&](std::int64_t i, std::span<const float> dots) {
      for (int j = 0; j < size; ++j) covariance[i * size + j] += double{dots[j]} / samples.count();
    });
  }
  return covariance;
}

struct Membership {
  std::int64_t centre = 0;
  float sign = 1;  ///< -1 where an unsigned response matches the centre's negative.
  float miss = 0;  ///< Least for the nearest.
};

std::vector<Membership> assign(Samples& samples, Samples& centres, ResponseKind response) {
  std::vector<float> energies(centres.count());
  for (int c = 0; c < centres.count(); ++c)
    energies[c] = static_cast<float>(energy_of(centres.window(c)));
  const bool either_sign = response == ResponseKind::normalized_dot;
  std::vector<Membership> members(samples.count());
  cpu::dot_table(samples.values, centres.values, static_cast<int>(samples.shape.size()),
                 [&](std::int64_t w, std::span<const float> dots) {
                   Membership best{.miss = std::numeric_limits<float>::infinity()};
                   for (int c = 0; c < std::ssize(dots); ++c) {
                     const float miss =
                         energies[c] - 2 * (either_sign ? std::abs(dots[c]) : dots[c]);
                     if (miss < best.miss)
                       best = {c, either_sign && dots[c] < 0 ? -1.0F : 1.0F, miss};
                   }
                   best.miss += static_cast<float>(energy_of(samples.window(w)));
                   members[w] = best;
                 });
  return members;
}

void copy_window(Samples& from, std::int64_t w, Samples& to, std::int64_t c) {
  std::ranges::copy(from.window(w), to.window(c).begin());
  to.origins[c] = from.origins[w];
  to.images[c] = from.images[w];
}

}  // namespace

void normalize_contrast(Samples& samples, double contrast) {
  for (std::int64_t w = 0; w < samples.count(); ++w) {
    const std::span<float> window = samples.window(w);
    const double mean = std::accumulate(window.begin(), window.end(), 0.0) / window.size();
    for (float& value : window) value = static_cast<float>(value - mean);
    scale(window, 1 / (std::sqrt(energy_of(window)) + contrast));
  }
}

Whitening fit_whitening(const Samples& samples, double regularizer) {
  const int size = static_cast<int>(samples.shape.size());
  std::vector<double> mean(size);
  for (std::int64_t w = 0; w < samples.count(); ++w) {
    for (int i = 0; i < size; ++i)
      mean[i] += double{samples.values[w * size + i]} / samples.count();
  }
  Whitening whitening{{mean.begin(), mean.end()}};
  const PrincipalAxes axes = principal_axes(covariance_of(samples, whitening.mean), size);
  const double floor =
      regularizer * std::reduce(axes.variances.begin(), axes.variances.end()) / size;
  if (!(floor > 1e-20)) throw UsageError("the images are blank, so there is nothing to whiten");

  std::vector<double> matrix(size * size);
  for (int k = 0; k < size; ++k) {
    const double* direction = &axes.directions[k * size];
    const double gain = 1 / std::sqrt(std::max(axes.variances[k], 0.0) + floor);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) matrix[i * size + j] += gain * direction[i] * direction[j];
    }
  }
  whitening.matrix.assign(matrix.begin(), matrix.end());
  return whitening;
}

void whiten(Samples& samples, const Whitening& whitening) {
  for (std::int64_t w = 0; w < samples.count(); ++w) {
    std::ranges::transform(samples.window(w), whitening.mean, samples.window(w).begin(),
                           std::minus());
  }
  // A row is handed over only after its last use, so it can be overwritten.
  cpu::dot_table(samples.values, whitening.matrix, static_cast<int>(samples.shape.size()),
                 [&](std::int64_t w, std::span<const float> white) {
                   std::ranges::copy(white, samples.window(w).begin());
                 });
}

void scale_to_unit_length(Samples& samples) {
  for (std::int64_t w = 0; w < samples.count(); ++w) {
    const double energy = energy_of(samples.window(w));
    if (energy > 0) scale(samples.window(w), 1 / std::sqrt(energy));
  }
}

Samples cluster(Samples& samples, std::int64_t count, int rounds, ResponseKind response,
                const Observer& observer) {
  const std::int64_t size = samples.shape.size();
  Samples centres{samples.shape, std::vector<float>(count * size), std::vector<Origin>(count),
                  std::vector<std::int64_t>(count)};
  for (std::int64_t c = 0; c < count; ++c) copy_window(samples, c, centres, c);
  std::int64_t spare = count;  // The next window to stand in for a centre that lost all members.

  for (int round = 0; round < rounds; ++round) {
    observer.stop_if_cancelled();
    const std::vector<Membership> members = assign(samples, centres, response);
    std::vector<double> sums(count * size);
    std::vector<std::int64_t> sizes(count);
    std::vector<std::int64_t> nearest(count);
    for (std::int64_t w = 0; w < samples.count(); ++w) {
      const auto [c, sign, miss] = members[w];
      if (sizes[c]++ == 0 || miss < members[nearest[c]].miss) nearest[c] = w;
      for (int i = 0; i < size; ++i) sums[c * size + i] += sign * samples.values[w * size + i];
    }
    for (std::int64_t c = 0; c < count; ++c) {
      copy_window(samples, sizes[c] > 0 ? nearest[c] : spare++ % samples.count(), centres, c);
      for (int i = 0; i < size && sizes[c] > 0; ++i) {
        centres.values[c * size + i] = static_cast<float>(sums[c * size + i] / sizes[c]);
      }
    }
    if (!uses_distance(response)) scale_to_unit_length(centres);
  }
  return centres;
}

}  // namespace hmax
