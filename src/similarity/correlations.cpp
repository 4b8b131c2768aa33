#include "similarity/correlations.h"

#include <algorithm>
#include <cmath>
#include <regex>

#include "core/option_names.h"
#include "system/unicode.h"

namespace hmax {
namespace {

constexpr std::int64_t kFewestPairs = 3;

/// Of each pair, over the matrices that have it.
Rdm mean_of(const std::vector<Rdm>& matrices) {
  Rdm mean{.pairs = std::vector<double>(matrices[0].pairs.size())};
  for (std::size_t i = 0; i < mean.pairs.size(); ++i) {
    int count = 0;
    for (const Rdm& matrix : matrices) {
      if (std::isnan(matrix.pairs[i])) continue;
      mean.pairs[i] += matrix.pairs[i];
      ++count;
    }
    mean.pairs[i] = count > 0 ? mean.pairs[i] / count : NAN;
  }
  return mean;
}

/// By its diagonal, or where it has none by its name.
void refuse_similarities(const RdmSet& set, const Rdm& matrix) {
  static const std::regex kCalledSo("(^|[^a-z])(sims?|rsms?)($|[^a-z])|(^|[^s]|[^i]s)similarit");
  const bool is_named = matrix.name.find_first_not_of("[(:,)]0123456789") != std::string::npos;
  const std::string name = is_named ? matrix.name : std::filesystem::path(set.file).stem().string();
  if (!matrix.is_similarity.value_or(std::regex_search(folded_name(name), kCalledSo))) return;
  throw UsageError(
      text(set.file, ": by its ", matrix.is_similarity ? "diagonal" : "name", ", \"", name,
           "\" holds similarities, which as distances would give the opposite sign; give ",
           option_name("similarity"), matrix.is_similarity ? "" : ", or else rename it"));
}

/// Those that have a row.
std::vector<std::int64_t> images_in(const Pairing& pairing) {
  std::vector<std::int64_t> images;
  for (std::int64_t i = 0; i < std::ssize(pairing.rows); ++i) {
    if (pairing.rows[i] != kNoRow) images.push_back(i);
  }
  return images;
}

/// Gives the value for a pair of images.
using Column = std::function<double(std::int64_t, std::int64_t)>;

void add_columns(const PairedRdms& file, std::vector<Column>& columns) {
  for (const Rdm& matrix : file.set.matrices)
    columns.emplace_back([&](std::int64_t i, std::int64_t j) { return file.value(matrix, i, j); });
}

/// The pairs of images that have a value in every column.
struct WholePairs {
  WholePairs(std::span<const std::int64_t> images, std::span<const Column> columns)
      : values(columns.size()) {
    for (auto& column : values) column.reserve(images.size() * (images.size() - 1) / 2);
    std::vector<double> own(columns.size());
    for (std::int32_t i = 0; i < std::ssize(images); ++i) {
      for (std::int32_t j = i + 1; j < std::ssize(images); ++j) {
        for (std::size_t c = 0; c < own.size(); ++c) own[c] = columns[c](images[i], images[j]);
        if (std::ranges::any_of(own, [](double value) { return std::isnan(value); })) continue;
        for (std::size_t c = 0; c < own.size(); ++c) values[c].push_back(own[c]);
        pairs.push_back({i, j});
      }
    }
  }

  std::vector<std::vector<double>> values;  ///< By column.
  std::vector<ImagePair> pairs;
};

/// Of those that are defined.
Estimate average_of(std::span<const Correlation> all, Estimate RankCorrelation::*part) {
  Estimate mean{0, std::vector<double>((all[0].*part).resampled.size())};
  const auto is_defined = [&](const Correlation& one) { return !std::isnan((one.*part).value); };
  const auto count = static_cast<double>(std::ranges::count_if(all, is_defined));
  if (count == 0) return {NAN};
  for (const Correlation& one : all) {
    if (!is_defined(one)) continue;
    mean.value += (one.*part).value / count;
    for (std::size_t i = 0; i < mean.resampled.size(); ++i)
      mean.resampled[i] += (one.*part).resampled[i] / count;
  }
  return mean;
}

}  // namespace

double PairedRdms::value(const Rdm& matrix, std::int64_t image, std::int64_t other) const {
  const auto [row, column] = std::pair(pairing.rows[image], pairing.rows[other]);
  return row == kNoRow || column == kNoRow ? NAN : matrix.pairs[set.place_of(row, column)];
}

void make_distances(RdmSet& set, bool are_similarities) {
  for (Rdm& matrix : set.matrices) {
    if (are_similarities) {
      std::ranges::transform(matrix.pairs, matrix.pairs.begin(), std::negate());
    } else {
      refuse_similarities(set, matrix);
    }
  }
}

Correlations correlate(std::span<const float> distances, const PairedRdms& other,
                       std::span<const PairedRdms> controls, Bootstrap bootstrap,
                       const Observer& observer) {
  const std::vector<std::int64_t> images = images_in(other.pairing);
  Correlations all{other.set.file, other.pairing.by, std::ssize(images)};
  const auto add = [&](const Rdm& matrix) {
    observer.stop_if_cancelled();
    std::vector<Column> columns{
        [&](std::int64_t i, std::int64_t j) {
          return distances[i * other.pairing.rows.size() + j];
        },
        [&](std::int64_t i, std::int64_t j) { return other.value(matrix, i, j); }};
    for (const PairedRdms& control : controls) add_columns(control, columns);
    const auto [values, pairs] = WholePairs(images, columns);
    Correlation& one = all.each.emplace_back(Correlation{
        correlate_ranks(values, pairs, static_cast<int>(all.images), bootstrap, observer),
        matrix.name});
    one.pairs = std::ssize(pairs);
    one.missing_pairs = all.images * (all.images - 1) / 2 - one.pairs;
    if (one.pairs < kFewestPairs) one.plain.value = one.partial.value = NAN;
  };
  const std::vector<Rdm>& matrices = other.set.matrices;
  std::ranges::for_each(matrices, add);
  all.average = {average_of(all.each, &RankCorrelation::plain),
                 average_of(all.each, &RankCorrelation::partial)};
  if (matrices.size() > 1) {
    add(mean_of(matrices));
    all.each.back().mean_of = static_cast<int>(matrices.size());
  }
  if (const Correlation& last = all.each.back();
      std::isnan(all.average.plain.value) && std::isnan(last.plain.value)) {
    throw UsageError(text(other.set.file, ": no correlation is defined: ",
                          last.pairs < kFewestPairs
                              ? text("it takes ", kFewestPairs, " pairs, and ", last.missing_pairs,
                                     " of ", last.pairs + last.missing_pairs, " are missing")
                              : "all its distances, or all those of the images, are equal"));
  }
  return all;
}

std::optional<ConfidenceInterval> noise_ceiling(const PairedRdms& subjects) {
  std::vector<Column> columns;
  add_columns(subjects, columns);
  return noise_ceiling(WholePairs(images_in(subjects.pairing), columns).values);
}

}  // namespace hmax
