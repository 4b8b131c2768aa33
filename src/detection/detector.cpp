#include "detection/detector.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "core/option_names.h"
#include "core/suggest.h"
#include "detection/window_scores.h"

namespace hmax {
namespace {

int find_class(const Classifier& classifier, const DetectRequest& request) {
  const std::vector<std::string>& classes = classifier.classes;
  const auto found = std::ranges::find(classes, label_key(request.class_name), label_key);
  if (found != classes.end()) return static_cast<int>(found - classes.begin());
  throw UsageError(text(request.use.classifier, ": it has no class \"", request.class_name, "\"; ",
                        suggest(request.class_name, classes)));
}

Sliding sliding_of(const Classifier& classifier, const ClassifierUse& use) {
  const Model model = model_of(classifier, use.classifier, use.reading);
  const std::vector<Extent3> trained = trained_bands(classifier, model, use.classifier);
  const std::string unknown_size =
      use.classifier + ": the size of its training images is not known; extract them again with " +
      option_name("force") + ", and train on that";
  if (!classifier.record.image_size) throw UsageError(unknown_size);
  Sliding sliding;
  try {
    sliding = plan_sliding(model, *classifier.record.image_size);
  } catch (const UsageError& error) {
    throw UsageError(text(use.classifier, ": its model cannot slide over an image, as ",
                          error.what(), "; train on features from ",
                          option_name("model", "detector")));
  } catch (const ImageError&) {
    throw UsageError(unknown_size);
  }
  std::vector<Extent3> bands;
  for (const Readout::Band& band : sliding.bands) {
    if (!band.extent.empty()) bands.push_back(band.extent);
  }
  if (bands != trained) throw UsageError(unknown_size);
  return sliding;
}

/// Such as "boxes of 80x32 to 220x88 pixels at 10 scales".
std::string describe_boxes(const Sliding& sliding, const DetectionSettings& settings) {
  const auto size = [&](double scale) {
    return text(std::lround(scale * sliding.window.width * sliding.frame.columns.scale), 'x',
                std::lround(scale * sliding.window.height * sliding.frame.rows.scale));
  };
  const std::vector<double> scales = settings.scales();
  if (scales.size() == 1) return text("boxes of ", size(scales[0]), " pixels");
  return text("boxes of ", size(scales[0]), " to ", size(scales.back()), " pixels at ",
              scales.size(), " scales");
}

}  // namespace

std::int64_t DetectReport::boxes() const {
  std::int64_t count = 0;
  for (const ImageBoxes& image : images) count += std::ssize(image.boxes);
  return count;
}

Detector::Detector(const Classifier& classifier, const DetectRequest& request, Observer& observer)
    : settings_(request.settings),
      class_index_(find_class(classifier, request)),
      sliding_(sliding_of(classifier, request.use)),
      engine_(scoring_model(sliding_, classifier.linear, classifier.columns, class_index_),
              {{static_cast<int>(sliding_.model.stages.size())}}, request.use.device, observer) {
  if (settings_.threshold) return;
  const std::vector<double>& thresholds = classifier.record.thresholds;
  const bool has_one = class_index_ < std::ssize(thresholds);
  settings_.threshold = has_one ? thresholds[class_index_] : 0;
  if (has_one) return;
  observer.warn(text(request.use.classifier,
                     " is from hmax 1.1, and keeps its threshold of 0, which "
                     "lets many false boxes pass; train it again, or give ",
                     option_name("threshold")));
}

DetectReport Detector::run(ImageSource& images, Observer& observer) {
  observer.note(text(counted(images.count(), "image"), ", ", describe_boxes(sliding_, settings_),
                     " with scores from ", std::setprecision(3), settings_.threshold.value_or(0),
                     ", on ", engine_.device_description()));
  engine_.measure_budget();
  observer.begin(images.count(), 0);
  FoundBoxes found = find_boxes(engine_, sliding_, images, settings_, observer);
  DetectReport report{.refused = std::move(found.refused),
                      .device = engine_.backend().kind(),
                      .threshold = settings_.threshold.value_or(0)};
  for (std::int64_t i = 0; i < images.count(); ++i)
    report.images.push_back({images.name(i), std::move(found.boxes[i])});
  return report;
}

Json provenance_of(const Classifier& classifier, const DetectRequest& request,
                   const DetectReport& report) {
  Json settings = reading_of(classifier, request.use);
  settings.update({{"class", request.class_name},
                   {"scales", request.settings.scales()},
                   {"threshold", report.threshold},
                   {"overlap", request.settings.overlap},
                   {"images", report.searched()}});
  return answer_record(Content::detections, request.use.classifier, report.device, settings);
}

}  // namespace hmax
