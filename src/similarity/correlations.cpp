#include "similarity/correlations.h"

#include <algorithm>
#include <cmath>
#include <regex>
#include <set>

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

Correlation correlate(std::span<const float> distances, const PairedRdms& other, const Rdm& matrix,
                      Bootstrap bootstrap, const Observer& observer) {
  const std::vector<std::int64_t>& rows = other.pairing.rows;
  std::vector<std::int64_t> images;  // Those that have a row.
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    if (rows[i] != kNoRow) images.push_back(i);
  }
  Correlation result{.file = other.set.file,
                     .matrix = matrix.name,
                     .paired_by = other.pairing.by,
                     .images = std::ssize(images)};
  std::vector<double> ours;
  std::vector<double> theirs;
  std::vector<ImagePair> pairs;
  for (auto* side : {&ours, &theirs}) side->reserve(result.images * (result.images - 1) / 2);
  for (std::int32_t i = 0; i < result.images; ++i) {
    for (std::int32_t j = i + 1; j < result.images; ++j) {
      const double value = matrix.pairs[other.set.place_of(rows[images[i]], rows[images[j]])];
      const double distance = distances[images[i] * std::ssize(rows) + images[j]];
      if (std::isnan(value) || std::isnan(distance)) {
        ++result.missing_pairs;
        continue;
      }
      ours.push_back(distance);
      theirs.push_back(value);
      if (bootstrap.resamples > 0) pairs.push_back({i, j});
    }
  }
  result.pairs = std::ssize(ours);
  if (result.pairs >= kFewestPairs) result.spearman = spearman(ours, theirs);
  if (result.spearman && bootstrap.resamples > 0) {
    result.interval = spearman_interval(ours, theirs, pairs, static_cast<int>(result.images),
                                        bootstrap, observer);
  }
  return result;
}

}  // namespace

std::vector<PairedRdms> open_rdms(const Features& images, std::span<const std::string> files,
                                  std::span<const std::string> variables,
                                  std::optional<MatchBy> match, bool are_similarities,
                                  const Notify& warn) {
  std::vector<RdmSet> sets;
  std::set<std::string> unused(variables.begin(), variables.end());
  for (const std::string& file : files) {
    for (const std::string& name :
         sets.emplace_back(read_rdms(file, variables, images.rows())).variables)
      unused.erase(name);
  }
  if (!unused.empty()) {
    throw UsageError(text(option_name("variable", *unused.begin()),
                          ": there is no such variable in ", join(files, " or ")));
  }
  std::vector<PairedRdms> all;
  for (RdmSet& set : sets) {
    Pairing pairing = pair_rows(images, set, match, warn);
    for (Rdm& matrix : set.matrices) {
      if (!are_similarities) refuse_similarities(set, matrix);
      if (are_similarities)
        std::ranges::transform(matrix.pairs, matrix.pairs.begin(), std::negate());
    }
    all.push_back({std::move(set), std::move(pairing)});
  }
  return all;
}

std::vector<Correlation> correlate(std::span<const float> distances, const PairedRdms& other,
                                   Bootstrap bootstrap, const Observer& observer) {
  const std::vector<Rdm>& matrices = other.set.matrices;
  std::vector<Correlation> all;
  all.reserve(matrices.size() + 1);
  for (const Rdm& matrix : matrices)
    all.push_back(correlate(distances, other, matrix, bootstrap, observer));
  if (matrices.size() > 1) {
    all.push_back(correlate(distances, other, mean_of(matrices), bootstrap, observer));
    all.back().mean_of = static_cast<int>(matrices.size());
  }
  if (std::ranges::none_of(all, [](const Correlation& one) { return one.spearman.has_value(); })) {
    throw UsageError(
        text(other.set.file, ": no correlation is defined: ",
             all.back().pairs < kFewestPairs
                 ? text("it takes ", kFewestPairs, " pairs, and ", all.back().missing_pairs, " of ",
                        all.back().pairs + all.back().missing_pairs, " are missing")
                 : "all its distances, or all those of the images, are equal"));
  }
  return all;
}

}  // namespace hmax
