// Training, predicting and detecting.
#include "detection/box_pictures.h"
#include "detection/detector.h"
#include "features/memory_features.h"
#include "python/bindings.h"
#include "recognition/predictor.h"
#include "recognition/training.h"
#include "store/refusals.h"

namespace hmax::python {
namespace {

ClassifierUse use_of(const std::string& name, const Settings& settings,
                     const DeviceRequest& device) {
  return {.classifier = name, .reading = settings_of(settings), .device = device};
}

nb::tuple predictions_of(PredictReport report) {
  Predictions& found = report.predictions;
  return nb::make_tuple(
      found.paths, found.answers,
      array_from(std::move(found.scores), std::ssize(found.paths), std::ssize(found.classes)));
}

/// A row for each box: its image's index, x, y, width, height and score.
nb::object boxes_of(const DetectReport& report) {
  constexpr int kColumns = 6;
  std::vector<double> rows;
  for (double index = 0; const ImageBoxes& image : report.images) {
    for (const Box& box : image.boxes)
      rows.insert(rows.end(), {index, box.x, box.y, box.width, box.height, box.score});
    ++index;
  }
  return array_from(std::move(rows), report.boxes(), kColumns);
}

std::unique_ptr<Task> start_training(MemoryFeatures& features, const std::string& layer,
                                     const Names& dictionaries, const std::optional<Model>& model,
                                     std::optional<int> select, std::optional<double> penalty,
                                     bool is_balanced, const DeviceRequest& device) {
  const TrainSettings settings{layer,
                               dictionaries,
                               model ? own_banks(*model) : Dictionary(),
                               checked("select", select, kSelectLimits),
                               {checked("penalty", penalty, kPenaltyLimits),
                                is_balanced ? ClassWeight::balanced : ClassWeight::none},
                               device.threads};
  return start([&features, settings](Observer& observer) {
    return fit_classifier(features, settings, observer);
  });
}

std::unique_ptr<Task> start_detector(const Classifier& classifier, const ClassifierUse& use,
                                     const std::string& class_name,
                                     std::pair<double, double> scales,
                                     std::optional<double> threshold,
                                     std::optional<double> overlap) {
  DetectRequest request{use, class_name};
  DetectionSettings& settings = request.settings;
  settings.least_scale = checked("scale-range", scales.first, kScaleLimits);
  settings.greatest_scale =
      checked("scale-range", scales.second, {settings.least_scale, kScaleLimits.most});
  settings.threshold = checked("threshold", threshold, kThresholdLimits);
  settings.overlap = checked("overlap", overlap, kOverlapLimits).value_or(settings.overlap);
  return start([&classifier, request](Observer& observer) {
    return std::make_unique<Detector>(classifier, request, observer);
  });
}

std::unique_ptr<Task> start_detection(Detector& detector, Images& images, const std::string& folder,
                                      bool force, const DeviceRequest& device) {
  const auto job = [&detector, &images, folder, force, device](Observer& observer) {
    std::optional<BoxPictures> pictures;
    if (!folder.empty()) pictures.emplace(*images.source, OutputRequest{folder, force});
    DetectReport report = detector.run(*images.source, observer);
    require_usable_image(report.searched(), report.refused);
    if (pictures)
      pictures->draw(report.images, report.refused, detector.pixel_settings(), device.threads,
                     observer);
    return report;
  };
  return start(job, &boxes_of);
}

std::unique_ptr<Task> start_prediction(Predictor& predictor, Images& images) {
  const auto job = [&](Observer& observer) {
    PredictReport report = predictor.run(*images.source, observer);
    require_usable_image(std::ssize(report.predictions.paths), report.refused);
    return report;
  };
  return start(job, &predictions_of);
}

}  // namespace

void bind_classifiers(nb::module_& module) {
  using KeepsSelf = nb::keep_alive<0, 1>;
  using KeepsFirst = nb::keep_alive<0, 2>;
  module.def("train", &start_training, nb::keep_alive<0, 1>());
  module.def("is_feature_file",
             [](const std::string& path, const std::string& dataset, const std::string& axes) {
               return is_feature_file(path, {dataset, axes});
             });
  module.def("read_classifier", [](const std::string& path) {
    return start([path](Observer&) { return read_classifier(path); });
  });

  nb::class_<ClassifierUse>(module, "ClassifierUse")
      .def("__init__", [](ClassifierUse* self, const std::string& name, const Settings& settings,
                          const DeviceRequest& device) {
        new (self) ClassifierUse(use_of(name, settings, device));
      });
  nb::class_<Predictor>(module, "Predictor")
      .def("run", &start_prediction, KeepsSelf(), KeepsFirst());
  nb::class_<Detector>(module, "Detector").def("run", &start_detection, KeepsSelf(), KeepsFirst());

  nb::class_<Classifier>(module, "Classifier")
      .def_ro("classes", &Classifier::classes)
      .def("provenance", [](const Classifier& self) { return provenance_of(self); })
      .def(
          "save",
          [](const Classifier& self, const std::string& path, bool force) {
            return start([&self, path, force](Observer&) {
              write_classifier(self, {{path, force}, Content::classifier});
            });
          },
          KeepsSelf())
      .def(
          "predict_features",
          [](const Classifier& self, const MemoryFeatures& features, const ClassifierUse& use) {
            return start(
                [&self, &features, use](Observer& observer) {
                  return predict_features(self, features, use, observer);
                },
                &predictions_of);
          },
          KeepsSelf(), KeepsFirst())
      .def(
          "open_predictor",
          [](const Classifier& self, const ClassifierUse& use) {
            return start([&self, use](Observer& observer) {
              return std::make_unique<Predictor>(self, use, observer);
            });
          },
          KeepsSelf())
      .def("open_detector", &start_detector, KeepsSelf());
}

}  // namespace hmax::python
