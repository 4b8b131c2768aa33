#include "similarity/distances.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/kernels.h"

namespace hmax {
namespace {

constexpr std::int64_t kTileRows = 384;
constexpr std::int64_t kDepth = 120;
/// A difference this small, relative to its terms, is what rounding leaves between equal rows.
constexpr double kRounding = 1e-13;

bool is_euclidean(Metric metric) {
  return metric == Metric::euclidean || metric == Metric::sqeuclidean;
}

bool nearer(const Neighbour& a, const Neighbour& b) {
  const auto key = [](const Neighbour& one) {
    return std::pair(std::fmin(one.distance, std::numeric_limits<float>::infinity()), one.row);
  };
  return a.distance < b.distance || (!(a.distance > b.distance) && key(a) < key(b));
}

}  // namespace

Distances::Distances(FeatureRows rows, Scaling scaling, Metric metric)
    : rows_(std::move(rows)), scaling_(std::move(scaling)), metric_(metric), terms_(rows_.size()) {
  // Centring changes no Euclidean distance, and keeps |a|^2 + |b|^2 - 2 a.b from cancelling.
  if (is_euclidean(metric)) scaling_.mean = zscore(rows_).mean;
  tbb::parallel_for(std::int64_t{0}, rows_.size(),
                    [&](std::int64_t i) { terms_[i] = terms_of(rows_[i]); });
}

Distances::RowTerms Distances::terms_of(const float* row) const {
  RowTerms terms;
  if (metric_ == Metric::correlation) {
    for (std::int64_t f = 0; f < rows_.width; ++f) terms.offset += scaling_(row, f);
    terms.offset /= static_cast<double>(rows_.width);
  }
  for (std::int64_t f = 0; f < rows_.width; ++f) {
    const double value = scaling_(row, f) - terms.offset;
    terms.square += value * value;
  }
  if (is_euclidean(metric_)) return terms;
  const bool flat = std::sqrt(terms.square / rows_.width) <= kRounding * std::abs(terms.offset);
  return {terms.offset, flat ? 0 : 1 / std::sqrt(terms.square), 1};
}

std::vector<std::int64_t> Distances::undefined_rows() const {
  std::vector<std::int64_t> undefined;
  for (std::int64_t i = 0; i < rows_.size(); ++i) {
    if (terms_[i].gain == 0) undefined.push_back(i);
  }
  return undefined;
}

template <class Visit>
void Distances::visit_tile(std::int64_t top, std::int64_t left, const Visit& visit) const {
  const auto height = static_cast<int>(std::min(kTileRows, rows_.size() - top));
  const auto width = static_cast<int>(std::min(kTileRows, rows_.size() - left));
  const std::int64_t pitch = round_up(width, cpu::kPanel);
  std::vector<double> dots(height * pitch);
  std::vector<double> rows(height * kDepth);
  HostBuffer<double> panel(cpu::kPanel * kDepth);
  std::fill_n(panel.data(), panel.size(), 0);
  for (std::int64_t feature = 0; feature < rows_.width; feature += kDepth) {
    const auto depth = static_cast<int>(std::min(kDepth, rows_.width - feature));
    const auto load = [&](std::int64_t row, double* values, std::int64_t stride) {
      const RowTerms terms = terms_[row];
      const float* own = rows_[row];
      for (int f = 0; f < depth; ++f)
        values[f * stride] = (scaling_(own, feature + f) - terms.offset) * terms.gain;
    };
    for (std::int64_t i = 0; i < height; ++i) load(top + i, &rows[i * depth], 1);
    for (int first = 0; first < width; first += cpu::kPanel) {
      for (int j = 0; j < std::min(cpu::kPanel, width - first); ++j)
        load(left + first + j, panel.data() + j, cpu::kPanel);
      cpu::best_kernels().add_double_dots(rows.data(), height, depth, panel.data(), &dots[first],
                                          pitch);
    }
  }
  for (int i = 0; i < height; ++i) {
    for (int j = 0; j < width; ++j) {
      const double squares = terms_[top + i].square + terms_[left + j].square;
      double apart = squares - 2 * dots[i * pitch + j];  // For unit rows, twice 1 - a.b.
      if (apart < kRounding * squares) apart = 0;
      double distance = is_euclidean(metric_) ? apart : apart / 2;
      if (metric_ == Metric::euclidean) distance = std::sqrt(apart);
      const bool is_defined = terms_[top + i].gain != 0 && terms_[left + j].gain != 0;
      visit(top + i, left + j, is_defined ? static_cast<float>(distance) : NAN);
    }
  }
}

std::vector<float> Distances::matrix(const Observer& observer) const {
  const std::int64_t n = rows_.size();
  std::vector<float> distances(n * n);
  tbb::parallel_for(std::int64_t{0}, n, kTileRows, [&](std::int64_t top) {
    tbb::parallel_for(top, n, kTileRows, [&](std::int64_t left) {
      observer.stop_if_cancelled();
      visit_tile(top, left, [&](std::int64_t i, std::int64_t j, float distance) {
        if (i < j) distances[i * n + j] = distances[j * n + i] = distance;
      });
    });
  });
  return distances;
}

std::vector<Neighbour> Distances::nearest(int count, const Observer& observer) const {
  const std::int64_t n = rows_.size();
  std::vector<Neighbour> neighbours(n * count, {std::numeric_limits<float>::infinity(), n});
  // Each row's neighbours are a heap, with the farthest on top, until they are sorted.
  const auto heap_of = [&](std::int64_t i) {
    return std::span(neighbours).subspan(i * count, count);
  };
  tbb::parallel_for(std::int64_t{0}, n, kTileRows, [&](std::int64_t top) {
    for (std::int64_t left = 0; left < n; left += kTileRows) {
      observer.stop_if_cancelled();
      visit_tile(top, left, [&](std::int64_t i, std::int64_t j, float distance) {
        const std::span<Neighbour> heap = heap_of(i);
        if (i == j || !nearer({distance, j}, heap.front())) return;
        std::ranges::pop_heap(heap, nearer);
        heap.back() = {distance, j};
        std::ranges::push_heap(heap, nearer);
      });
    }
    for (auto i = top; i < std::min(top + kTileRows, n); ++i)
      std::ranges::sort_heap(heap_of(i), nearer);
  });
  return neighbours;
}

}  // namespace hmax
