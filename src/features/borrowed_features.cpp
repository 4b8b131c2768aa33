#include "features/borrowed_features.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/message.h"

namespace hmax {

BorrowedFeatures::BorrowedFeatures(std::vector<Matrix> matrices, RowNames names,
                                   std::optional<std::vector<double>> row_times,
                                   std::string stored_provenance)
    : matrices_(std::move(matrices)) {
  name = "the features";
  paths = std::move(names.paths);
  labels = std::move(names.labels);
  times = std::move(row_times);
  provenance = Provenance(std::move(stored_provenance));
  layers = provenance.feature_layers(name);
  const bool is_foreign = layers.empty();
  for (const auto& [field, values] : matrices_) {
    if (std::ssize(values) != rows() * field.width)
      fail(text(field.name, " does not have a row for each of the ", counted(rows(), "path")));
    if (is_foreign) layers.push_back(field);
  }
  complete_names(rows());
}

FeatureTable BorrowedFeatures::table(std::span<const std::string> classes) const {
  const auto read = [this](std::int64_t row, std::int64_t column, std::span<float> wanted) {
    for (const auto& [field, values] : matrices_) {
      const std::int64_t skipped = std::min(column, field.width);
      const std::int64_t count = std::min(field.width - skipped, std::ssize(wanted));
      std::copy_n(values.begin() + row * field.width + skipped, count, wanted.begin());
      wanted = wanted.subspan(count);
      column -= skipped;
    }
  };
  FeatureTable all{.rows = rows(),
                   .read = read,
                   .path = [this](std::int64_t row) { return paths[row]; },
                   .label = [this](std::int64_t row) { return labels[row]; },
                   .classes = classes,
                   .provenance =
                       [this] {
                         return provenance.content() ? provenance.text()
                                                     : dump_json(provenance.json());
                       }};
  if (times) all.time = [this](std::int64_t row) { return times.value()[row]; };
  for (const Matrix& matrix : matrices_) all.fields.push_back(matrix.field);
  return all;
}

void BorrowedFeatures::read_rows(std::span<const Field> fields, const RowVisitor& visit) const {
  std::vector<float> joined;
  for (std::int64_t row = 0; row < rows(); ++row) {
    joined.clear();
    for (const Field& field : fields) {
      const auto matrix = std::ranges::find(matrices_, field, &Matrix::field);
      if (matrix == matrices_.end()) fail("they do not hold " + field.name);
      const std::span<const float> values = matrix->values.subspan(row * field.width, field.width);
      joined.insert(joined.end(), values.begin(), values.end());
    }
    visit(row, joined);
  }
}

}  // namespace hmax
