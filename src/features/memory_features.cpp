#include "features/memory_features.h"

#include <algorithm>

#include "system/memory.h"

namespace hmax {

MemoryFeatures::MemoryFeatures(const Features& other, const Observer& observer) : Features(other) {
  make_room(rows(), "read " + name + " in parts, as h5py can");
  other.for_each_row(fields(), [&](std::int64_t row, std::span<const float> values) {
    observer.stop_if_cancelled();
    put_row(row, values);
  });
}

MemoryFeatures::MemoryFeatures(const std::vector<Borrowed>& arrays,
                               std::vector<std::string> row_paths,
                               std::vector<std::string> row_labels,
                               std::optional<std::vector<double>> row_times,
                               std::string stored_provenance) {
  name = "the features";
  paths = std::move(row_paths);
  labels = std::move(row_labels);
  times = std::move(row_times);
  take_provenance(std::move(stored_provenance));
  for (const auto& [field, values] : arrays) {
    if (std::ssize(values) != rows() * field.width)
      fail(text(field.name, " does not have a row for each of the ", counted(rows(), "path")));
    if (!is_ours()) layers.push_back(field);
    views_.push_back(values);
  }
  if (!std::ranges::equal(fields(), arrays, {}, {}, &Borrowed::field))
    fail("their arrays are not those that their provenance lists");
  complete_names(rows());
}

Features::Read MemoryFeatures::start_reading() const {
  return [this, all = fields()](std::int64_t row, std::int64_t column, std::span<float> values) {
    for (std::size_t f = 0; f < all.size(); ++f) {
      const std::int64_t skipped = std::min(column, all[f].width);
      const std::int64_t count = std::min<std::int64_t>(all[f].width - skipped, std::ssize(values));
      std::copy_n(views_[f].begin() + row * all[f].width + skipped, count, values.begin());
      values = values.subspan(count);
      column -= skipped;
    }
  };
}

void MemoryFeatures::make_room(std::int64_t count, const std::string& remedy) {
  const std::vector<Field> all = fields();
  const std::int64_t width = total_width(all);
  require_memory(4.0 * count * width,
                 text("holding ", counted(count, "row"), " of ", counted(width, "feature")),
                 remedy);
  matrices.resize(all.size());
  views_.clear();
  for (std::size_t f = 0; f < all.size(); ++f) {
    matrices[f].resize(rows() * all[f].width);
    views_.emplace_back(matrices[f].data(), rows() * all[f].width);
  }
}

void MemoryFeatures::put_row(std::int64_t row, std::span<const float> values) {
  for (std::size_t f = 0; f < matrices.size(); ++f) {
    const std::int64_t width = std::ssize(views_[f]) / rows();
    std::ranges::copy(values.first(width), matrices[f].data() + row * width);
    values = values.subspan(width);
  }
}

}  // namespace hmax
