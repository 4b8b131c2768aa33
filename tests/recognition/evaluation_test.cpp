#include "recognition/evaluation.h"

#include <doctest/doctest.h>

#include <set>

#include "core/random.h"
#include "features/memory_features.h"
#include "recognition/ridge.h"

namespace hmax {
namespace {

using doctest::Approx;

const std::vector<std::string> kClasses{"a", "b", "c"};
const MemoryFeatures kUnnamed({}, std::vector<std::string>(240), {}, std::nullopt, "");

/// Noise, to which `signal` is added in the features of a row's class. Every fourth row has no
/// label.
Examples clouds(int rows, int width, double signal) {
  Random random(1);
  Examples features{.source = kUnnamed, .width = width};
  for (int row = 0; row < rows; ++row) {
    features.labels.push_back(row % 4 == 3 ? kUnlabelled : row % 4);
    for (int f = 0; f < width; ++f)
      features.values.push_back(static_cast<float>(random.uniform() + (f % 4 == row % 4) * signal));
  }
  return features;
}

TEST_CASE("classes are in natural order, and an unknown label is refused") {
  const std::vector<std::string> classes = classes_of({"10", "", "9", "10"});
  CHECK(classes == std::vector<std::string>{"9", "10"});
  CHECK(number_labels({"10", "", "9"}, classes, "f") == std::vector{1, kUnlabelled, 0});
  CHECK_THROWS_AS(number_labels({"09"}, classes, "f"), UsageError);
}

TEST_CASE("a split is balanced, shares no row, and does not depend on the others") {
  const Examples features = clouds(40, 3, 0);
  const auto splits = draw_splits(features, nullptr, kClasses, {.train_per_class = 4});
  REQUIRE(splits.size() == 5);
  for (const Split& split : splits) {
    std::vector<int> trained(3);
    for (const std::int64_t row : split.train) ++trained.at(features.labels[row]);
    CHECK(trained == std::vector{4, 4, 4});
    std::set<std::int64_t> all(split.train.begin(), split.train.end());
    all.insert(split.test.begin(), split.test.end());
    CHECK(all.size() == 30);
    CHECK(split.test.size() == 18);
  }
  CHECK(splits[0].train != splits[1].train);
  const Protocol fewer{.train_per_class = 4, .splits = 2};
  CHECK(draw_splits(features, nullptr, kClasses, fewer)[1].train == splits[1].train);
}

TEST_CASE("accuracy is the mean over the classes that were tested") {
  Confusion confusion(3);
  for (int i = 0; i < 9; ++i) confusion.add(0, 0);
  confusion.add(1, 0);
  confusion.add(1, 1);
  CHECK(confusion.mean_accuracy() == Approx(0.75));
  CHECK_FALSE(confusion.rate(2, 2).has_value());
}

TEST_CASE("the classifier finds a signal and none in noise, with few features or with many") {
  for (const int width : {4, 150}) {
    CAPTURE(width);
    const auto accuracy = [&](double signal) {
      const Examples features = clouds(240, width, signal);
      const auto splits = draw_splits(features, nullptr, kClasses, {});
      return evaluate(features, features, 3, splits, {}).accuracy();
    };
    CHECK(accuracy(3) > 0.99);
    CHECK(std::abs(accuracy(0) - 1.0 / 3) < 0.1);
  }
}

TEST_CASE("the boundary between two equal classes lies halfway between them") {
  const std::vector<float> trained{0, 2, 10, 12};
  const std::vector<float> tested{5.9F, 6.1F};
  const RidgeFit fit = fit_ridge(FeatureRows::all(trained, 1), std::array{0, 0, 1, 1}, 2, {1.0});
  CHECK(best_classes(score_rows(fit.classifier, FeatureRows::all(tested, 1)), 2) ==
        std::vector{0, 1});
}

}  // namespace
}  // namespace hmax
