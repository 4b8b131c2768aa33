#include "jobs/feature_builder.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "core/option_names.h"
#include "extraction/open_engine.h"
#include "jobs/feature_record.h"

namespace hmax {

ReadyModel::ReadyModel(const Model& model, const Exports& exports, const DeviceRequest& device,
                       Observer& observer)
    : engine(open_engine(model, exports, device, observer)), recipe(recipe_of(engine)) {}

void FeatureBuilder::add(ImageSource& images, Observer& observer) {
  const bool had_layout = layout_.first_size.has_value();
  layout_ = common_layout(engine_, images, layout_);
  if (!had_layout) {
    std::vector<Refusal> refused = std::move(record_.refused);
    record_ = start_feature_record(recipe_, layout_, inputs_);
    record_.refused = std::move(refused);
    held_.fields = record_.recipe.fields();
  }
  const std::int64_t first = held_.names.rows();
  make_room(images.count());
  has_times_ = has_times_ || images.has_times();
  for (std::int64_t i = 0; i < images.count(); ++i) {
    held_.names.paths.push_back(images.name(i));
    times_.push_back(images.time(i).value_or(NAN));
  }

  const auto keep = [&](std::int64_t index, Outcome&& outcome) {
    complete_row(outcome, layout_.layers);
    held_.put_row(first + index, outcome.row);
    record_.content_hash ^= row_hash(first + index, outcome.fingerprint);
  };
  observer.begin(images.count(), 0);
  for (const Refusal& refusal : engine_.run(images, all_indices(images), keep, observer))
    record_.refused.emplace_back(refusal).index += first;
}

void FeatureBuilder::make_room(std::int64_t rows) {
  held_.add_rows(held_.names.rows(), rows,
                 text("give fewer ", option_name("layers"), " or a smaller ", option_name("resize"),
                      ", or extract straight to a file"));
  engine_.measure_budget();
  engine_.set_aside(4.0 * rows * total_width(held_.fields));
}

void FeatureBuilder::drop_refused_rows() {
  std::int64_t kept = 0;
  auto refusal = record_.refused.begin();
  for (std::int64_t row = 0; row < record_.images; ++row) {
    if (refusal != record_.refused.end() && refusal->index == row) {
      ++refusal;
      continue;
    }
    if (kept++ == row) continue;
    for (std::size_t f = 0; f < held_.fields.size(); ++f) {
      const std::int64_t width = held_.fields[f].width;
      float* start = held_.matrices[f].data();
      std::copy_n(start + row * width, width, start + (kept - 1) * width);
    }
    held_.names.paths[kept - 1] = std::move(held_.names.paths[row]);
    held_.names.labels[kept - 1] = std::move(held_.names.labels[row]);
    times_[kept - 1] = times_[row];
  }
  held_.names.paths.resize(kept);
  held_.names.labels.resize(kept);
  times_.resize(kept);
}

HeldFeatures FeatureBuilder::finish(std::span<const std::string> labels) {
  record_.images = held_.names.rows();
  assert(record_.images > 0 && std::ssize(labels) == record_.images);
  if (record_.rows() == 0) throw Error(no_usable_image(record_.refused));
  Hasher list;
  for (std::int64_t i = 0; i < record_.images; ++i)
    add_to_list(list, held_.names.paths[i], labels[i]);
  record_.list_hash = list.result();
  record_.classes = sorted_classes({labels.begin(), labels.end()});
  record_.devices = {engine_.backend().kind()};
  held_.names.labels.assign(labels.begin(), labels.end());
  drop_refused_rows();
  held_.provenance = [record = std::move(record_)] { return to_text(record); };
  if (has_times_) held_.times = std::move(times_);
  return std::move(held_);
}

}  // namespace hmax
