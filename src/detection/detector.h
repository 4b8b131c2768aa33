// Finds objects of one class in images, with a stored classifier.
#pragma once

#include "detection/find_boxes.h"
#include "recognition/answer_file.h"
#include "recognition/use_classifier.h"

namespace hmax {

struct DetectRequest {
  ClassifierUse use;
  std::string class_name;
  DetectionSettings settings;
  std::string draw;  ///< A folder for a picture of each image with its boxes, if any.
};

struct DetectReport {
  std::vector<ImageBoxes> images;  ///< All of the input, in order.
  std::vector<Refusal> refused;
  std::string device;  ///< Its kind.
  double threshold = 0;

  std::int64_t searched() const { return std::ssize(images) - std::ssize(refused); }
  std::int64_t boxes() const;
};

/// It reads and writes no file.
class Detector {
 public:
  Detector(const Classifier& classifier, const DetectRequest& request, Observer& observer);

  DetectReport run(ImageSource& images, Observer& observer);
  /// With which it reads the images.
  PixelSettings pixel_settings() const { return engine_.pixel_settings(); }

 private:
  DetectionSettings settings_;
  int class_index_;
  Sliding sliding_;
  Engine engine_;
};

Json provenance_of(const Classifier& classifier, const DetectRequest& request,
                   const DetectReport& report);

}  // namespace hmax
