// What a classifier made of some images, as CSV with its provenance beside it.
#pragma once

#include <span>

#include "core/box.h"
#include "store/output.h"

namespace hmax {

struct Predictions {
  std::vector<std::string> classes;
  std::vector<std::string> paths;
  std::vector<int> answers;   ///< Indices in `classes`.
  std::vector<float> scores;  ///< [images, classes]
};

struct ImageBoxes {
  std::string path;
  std::vector<Box> boxes;  ///< The best first.
};

/// Their provenance. `device` is empty if nothing was computed, and `settings` are the job's.
Json answer_record(Content content, const std::string& classifier, const std::string& device,
                   const Json& settings);

void write_predictions(const Predictions& predictions, const Json& record, const Output& output);
void write_detections(std::span<const ImageBoxes> images, const Json& record, const Output& output);

}  // namespace hmax
