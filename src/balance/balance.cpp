#include "balance/balance.h"

#include <algorithm>

#include "balance/matching.h"
#include "core/option_names.h"
#include "features/classes.h"
#include "similarity/distances.h"
#include "system/cpus.h"
#include "system/memory.h"

namespace hmax {
namespace {

using KinByLabel = std::vector<std::vector<Kin>>;

/// A model may give images that differ in brightness the same features, and those are no copies.
KinByLabel find_kin(const MeasuredImages& images, const std::vector<std::string>& classes) {
  const MemoryFeatures& file = images.features;
  const std::int64_t width = file.layers.back().width;
  std::vector<float> signatures;
  for (std::int64_t row = 0; row < file.rows(); ++row) {
    signatures.insert(signatures.end(), images.pixels[row].begin(), images.pixels[row].end());
    const Hash hash = values_hash_of(
        0, {file.matrices.back().data() + row * width, static_cast<std::size_t>(width)});
    for (const std::uint64_t half : {hash.high, hash.low})
      signatures.push_back(static_cast<float>(half));
  }
  return kin_by_class(file, signatures, number_labels(file.labels, classes, file.name),
                      std::ssize(classes));
}

class Balancer {
 public:
  Balancer(const MeasuredImages& images, const BalanceRequest& request, Observer& observer)
      : images_(images), request_(request), observer_(observer) {
    const MemoryFeatures& file = images.features;
    const auto rows = static_cast<double>(file.rows());
    require_memory(4 * rows * rows * (file.layers.size() + 0.5),
                   text(file.name, ": comparing ", file.rows(), " images"), "use fewer");
    for (std::size_t l = 0; l < file.layers.size(); ++l) {
      const std::int64_t width = file.layers[l].width;
      const std::span values(file.matrices[l].data(), file.rows() * width);
      const Distances distances(FeatureRows::all(values, width), Scaling::identity(width),
                                Metric::correlation);
      matrices_.push_back(distances.matrix(observer));
      undefined_.push_back(distances.undefined_rows());
      if (undefined_[l].empty()) continue;
      observer.warn(text(images.layers[l], " leaves out ",
                         counted(std::ssize(undefined_[l]), "image"),
                         " whose features do not vary, such as ", file.paths[undefined_[l][0]]));
    }
  }

  Balance test(const KinByLabel& kin) const {
    Balance balance;
    std::int64_t sets = 0;
    for (const std::vector<Kin>& own : kin) {
      balance.images.push_back(rows_in(own));
      sets += std::ssize(own);
    }
    const int permutations = request_.permutations.value_or(
        sets > kManyImages ? kFewerPermutations : kDefaultPermutations);
    for (std::size_t m = 0; m < kPixelMeasureNames.size(); ++m) {
      balance.measures.push_back(compare_values(kPixelMeasureNames.at(m), values_of(m, kin),
                                                permutations, request_.seed, observer_));
    }
    for (std::size_t l = 0; l < matrices_.size(); ++l)
      balance.measures.push_back(test_layer(l, kin, permutations));
    return balance;
  }

  /// Of a clip or a set of copies, only the first can be chosen.
  KinByLabel choose(const KinByLabel& kin, int count) const {
    MatchingProblem problem{{}, count, images_.pixels, matrices_};
    for (const std::vector<Kin>& own : kin) {
      std::vector<std::int64_t>& pool = problem.pools.emplace_back();
      for (const Kin& set : own) pool.push_back(set.front());
    }
    KinByLabel chosen;
    for (const std::vector<std::int64_t>& rows :
         choose_matched(problem, request_.seed, observer_)) {
      std::vector<Kin>& own = chosen.emplace_back();
      for (const std::int64_t row : rows) own.push_back({row});
    }
    return chosen;
  }

 private:
  ByLabel values_of(std::size_t measure, const KinByLabel& kin) const {
    ByLabel values;
    for (const std::vector<Kin>& own : kin) {
      values.emplace_back();
      for (const Kin& set : own) {
        double sum = 0;
        for (const std::int64_t row : set) sum += images_.pixels[row].at(measure);
        values.back().push_back(sum / static_cast<double>(set.size()));
      }
    }
    return values;
  }

  Measure test_layer(std::size_t layer, KinByLabel kin, int permutations) const {
    for (std::vector<Kin>& own : kin) {
      for (Kin& set : own)
        std::erase_if(set, [&](std::int64_t row) {
          return std::ranges::binary_search(undefined_[layer], row);
        });
      std::erase(own, Kin());
    }
    const std::string& name = images_.layers[layer];
    if (std::ranges::any_of(kin, [](const auto& own) { return own.size() < 2; }))
      return {name, ByLabel(kin.size())};
    return compare_distances(
        name, test_labels(matrices_[layer], kin, permutations, request_.seed, observer_));
  }

  const MeasuredImages& images_;
  const BalanceRequest& request_;
  Observer& observer_;
  std::vector<std::vector<float>> matrices_;  ///< For each layer.
  std::vector<std::vector<std::int64_t>> undefined_;
};

}  // namespace

BalanceReport balance_images(const MeasuredImages& images, const BalanceRequest& request,
                             Observer& observer) {
  const MemoryFeatures& file = images.features;
  BalanceReport report{.classes = classes_in(file, [](const std::string&) {}),
                       .refused = file.record.value_or(FeatureRecord()).refused};
  for (std::size_t l = 0; l < images.layers.size(); ++l) {
    if (file.layers[l].name != images.layers[l]) report.averaged_layers.push_back(images.layers[l]);
  }
  const KinByLabel kin = find_kin(images, report.classes);
  for (std::size_t c = 0; c < kin.size(); ++c) {
    const std::string count = text(file.name, ": the label \"", report.classes[c], "\" has ",
                                   counted(std::ssize(kin[c]), "usable image"));
    const char* rule = "; the frames of a clip count as one image, as do copies";
    if (std::ssize(kin[c]) < request.choose.value_or(2))
      throw UsageError(text(count, ", and needs ", request.choose.value_or(2), rule));
    if (std::ssize(kin[c]) < rows_in(kin[c])) observer.warn(count + rule);
  }
  with_threads(request.device.threads, [&] {
    const Balancer balancer(images, request, observer);
    report.all = balancer.test(kin);
    if (!request.choose) return;
    const KinByLabel chosen = balancer.choose(kin, *request.choose);
    report.matched = balancer.test(chosen);
    for (const std::vector<Kin>& own : chosen) {
      for (const Kin& set : own) report.chosen.push_back({file.paths[set[0]], file.labels[set[0]]});
    }
  });
  return report;
}

}  // namespace hmax
