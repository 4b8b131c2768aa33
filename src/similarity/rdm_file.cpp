#include "similarity/rdm_file.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "core/message.h"
#include "store/file_formats.h"

namespace hmax {

std::int64_t side_with_pairs(std::int64_t pairs) {
  const std::int64_t side = std::llround(0.5 + std::sqrt(0.25 + 2.0 * pairs));
  return pairs > 0 && side * (side - 1) / 2 == pairs ? side : 0;
}

std::int64_t RdmSet::place_of(std::int64_t row, std::int64_t other) const {
  const auto [i, j] = std::minmax(row, other);
  return i * side - i * (i + 1) / 2 + j - i - 1;
}

void RdmSet::add_square(std::string name, std::span<const double> matrix) {
  bool upper_used = false;
  bool lower_used = false;
  double largest = 0;
  for (std::int64_t i = 0; i < side * side; ++i) {
    if (i / side == i % side || !(std::abs(matrix[i]) > 0)) continue;
    (i / side < i % side ? upper_used : lower_used) = true;
    largest = std::max(largest, std::abs(matrix[i]));
  }
  std::vector<double> pairs;
  pairs.reserve(side * (side - 1) / 2);
  for (std::int64_t i = 0; i < side; ++i) {
    for (std::int64_t j = i + 1; j < side; ++j) {
      const double upper = matrix[i * side + j];
      const double lower = matrix[j * side + i];
      if (upper_used && lower_used && std::abs(upper - lower) > 1e-4 * largest) {
        throw UsageError(text(file, ": ", name.empty() ? "the matrix" : name,
                              " is not symmetric: row ", i + 1, ", column ", j + 1, " has ", upper,
                              ", and its mirror image ", lower));
      }
      pairs.push_back(!upper_used || (lower_used && std::isnan(upper)) ? lower : upper);
    }
  }
  double diagonal = 0;
  for (std::int64_t i = 0; i < side; ++i) diagonal += matrix[i * (side + 1)] / side;
  const Eigen::Map<const Eigen::ArrayXd> all(pairs.data(), std::ssize(pairs));
  const double mean = all.isNaN().select(0, all).sum() / (!all.isNaN()).count();
  // Cross-validated distances can have a negative mean, beside a diagonal of 0.
  const bool is_similarity =
      diagonal > mean && (diagonal > 1e-6 * largest || !(all > diagonal).any());
  add_pairs(std::move(name), std::move(pairs));
  if (!std::isnan(diagonal)) matrices.back().is_similarity = is_similarity;
}

void RdmSet::add_pairs(std::string name, std::vector<double> pairs) {
  if (std::ranges::any_of(pairs, [](double value) { return std::isinf(value); })) {
    throw UsageError(text(file, ": ", name.empty() ? "the matrix" : name,
                          " has an infinite value; write NaN for a pair that is missing"));
  }
  matrices.push_back({std::move(name), std::move(pairs)});
}

RdmSet read_rdms(const std::filesystem::path& path, std::span<const std::string> variables,
                 std::int64_t images) {
  if (std::ranges::count(rdm_formats(), format_of(path)) == 0)
    throw UsageError(text(path.string(), ": expected ", list_extensions(rdm_formats())));
  if (holds_named_arrays(path) || format_of(path) == FileFormat::npy)
    return read_rdm_arrays(path, variables, images);
  return read_rdm_table(path);
}

}  // namespace hmax
