// What a classifier made of some images, as CSV with its provenance beside it.
#pragma once

#include <filesystem>
#include <span>

#include "core/box.h"
#include "model_files/provenance.h"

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

void write_predictions(const Predictions& predictions, const AnswerRecord& record,
                       const std::filesystem::path& path);
void write_detections(std::span<const ImageBoxes> images, const AnswerRecord& record,
                      const std::filesystem::path& path);

}  // namespace hmax
