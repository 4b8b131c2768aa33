#pragma once

#include <optional>
#include <span>
#include <vector>

#include "features/feature_rows.h"

namespace hmax {

struct RidgeFit {
  LinearClassifier classifier;
  double penalty = 0;
};

/// On standardised features, and for each class, minimises |X w + b - t|^2 + penalty |w|^2, where t
/// is 1 for the class's rows and -1 for the others. `labels` holds a class from 0 to `classes` - 1
/// for each row. Without a `penalty`, it tries a range of them, and takes the one with the least
/// leave-one-out squared error on these rows. Time grows with the cube, and memory with the square,
/// of the fewer of rows and features.
RidgeFit fit_ridge(const FeatureRows& rows, std::span<const int> labels, int classes,
                   std::optional<double> penalty);

/// The memory that it takes.
double bytes_to_fit(std::int64_t rows, std::int64_t features, std::int64_t classes);

/// [rows, classes]. A row's scores do not depend on the other rows, or on the threads.
std::vector<float> score_rows(const LinearClassifier& classifier, const FeatureRows& rows);

/// For each row of such scores, the class with the highest; the first on ties.
std::vector<int> best_classes(std::span<const float> scores, std::int64_t classes);

}  // namespace hmax
