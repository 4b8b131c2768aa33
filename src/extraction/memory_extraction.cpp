#include "extraction/memory_extraction.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "core/option_names.h"
#include "store/refusals.h"

namespace hmax {

void MemoryExtraction::add(ImageSource& images, Observer& observer) {
  extraction_.admit(images);
  features_.layers = extraction_.record.recipe.fields();
  const std::int64_t first = features_.rows();
  if (images.has_times() && !features_.times) features_.times.emplace(first, NAN);
  for (std::int64_t i = 0; i < images.count(); ++i) {
    features_.paths.push_back(images.name(i));
    if (features_.times) features_.times->push_back(images.time(i).value_or(NAN));
  }
  features_.make_room(images.count(),
                      text("give fewer ", option_name("layers"), " or a smaller ",
                           option_name("resize"), ", or extract straight to a file"));
  extraction_.engine.measure_budget();
  extraction_.engine.set_aside(4.0 * images.count() * total_width(features_.layers));

  const auto keep = [&](std::int64_t index, Outcome&& outcome) {
    features_.put_row(first + index, outcome.row);
  };
  observer.begin(images.count(), 0);
  extraction_.run(images, all_indices(images), keep, observer);
}

void MemoryExtraction::drop_refused_rows() {
  const std::vector<Refusal>& refused = extraction_.record.refused;
  std::int64_t kept = 0;
  for (std::int64_t row = 0; row < features_.rows(); ++row) {
    if (std::ranges::binary_search(refused, row, {}, &Refusal::index) || kept++ == row) continue;
    for (std::size_t f = 0; f < features_.layers.size(); ++f) {
      const std::int64_t width = features_.layers[f].width;
      float* start = features_.matrices[f].data();
      std::copy_n(start + row * width, width, start + (kept - 1) * width);
    }
    features_.paths[kept - 1] = std::move(features_.paths[row]);
    features_.labels[kept - 1] = std::move(features_.labels[row]);
    if (auto& times = features_.times) (*times)[kept - 1] = (*times)[row];
  }
  features_.paths.resize(kept);
  features_.labels.resize(kept);
  if (features_.times) features_.times->resize(kept);
}

MemoryFeatures MemoryExtraction::finish(std::vector<std::string> labels) {
  FeatureRecord& record = extraction_.record;
  assert(record.images > 0 && std::ssize(labels) == record.images);
  require_usable_image(record.rows(), record.refused);
  extraction_.list([&](std::int64_t i) { return features_.paths[i]; },
                   [&](std::int64_t i) { return labels[i]; });
  features_.labels = std::move(labels);
  drop_refused_rows();
  features_.layers.resize(record.recipe.layers.size());
  features_.record = std::move(record);
  return std::move(features_);
}

}  // namespace hmax
