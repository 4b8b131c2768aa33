#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/observer.h"
#include "features/feature_rows.h"

namespace hmax {

enum class ClassWeight { balanced, none };
inline const std::vector<std::string> kClassWeightNames{"balanced", "none"};

struct RidgeSettings {
  /// By default, that of a range with the least weighted leave-one-out squared error.
  std::optional<double> penalty;
  /// Balanced, a row weighs rows / (classes x the rows of its class). Else 1.
  ClassWeight class_weight = ClassWeight::balanced;
};

struct RidgeFit {
  LinearClassifier classifier;
  double penalty = 0;
  /// If asked for, [rows, classes]: each row's scores by the classifier of all the others.
  std::vector<float> held_out;
};

enum class HeldOut { unwanted, wanted };

/// On standardised features, and for each class, minimises the weighted |X w + b - t|^2, plus
/// penalty |w|^2, where t is 1 for the class's rows and -1 for the others. `labels` holds a class
/// from 0 to `classes` - 1 for each row. Time grows with the cube, and memory with the square, of
/// the fewer of rows and features.
RidgeFit fit_ridge(const FeatureRows& rows, std::span<const int> labels, int classes,
                   const RidgeSettings& settings, const Observer& observer = {},
                   HeldOut held_out = HeldOut::unwanted);

/// The memory that it takes.
double bytes_to_fit(std::int64_t rows, std::int64_t features, std::int64_t classes);

/// [rows, classes]. A row's scores do not depend on the other rows, or on the threads.
std::vector<float> score_rows(const LinearClassifier& classifier, const FeatureRows& rows);

/// For each row of such scores, the class with the highest; the first on ties.
std::vector<int> best_classes(std::span<const float> scores, std::int64_t classes);

}  // namespace hmax
