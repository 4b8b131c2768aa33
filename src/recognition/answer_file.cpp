#include "recognition/answer_file.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "system/number_text.h"
#include "tables/table.h"

namespace hmax {
namespace {

void write_rows(const Predictions& predictions, OutputFile& file) {
  std::string line = "path,label";
  for (const std::string& name : predictions.classes) line += ',' + csv_cell("score_" + name);
  file.write(line += '\n');
  const std::size_t classes = predictions.classes.size();
  for (std::size_t i = 0; i < predictions.paths.size(); ++i) {
    line = csv_cell(predictions.paths[i]) + ',' +
           csv_cell(predictions.classes[predictions.answers[i]]);
    for (const float score : std::span(predictions.scores).subspan(i * classes, classes))
      append_number(line += ',', score);
    file.write(line += '\n');
  }
}

void write_rows(std::span<const ImageBoxes> images, OutputFile& file) {
  file.write("path,x,y,width,height,score\n");
  for (const ImageBoxes& image : images) {
    for (const Box& box : image.boxes) {
      std::string line = csv_cell(image.path);
      for (const double pixels : {box.x, box.y, box.width, box.height})
        append_number(line += ',', static_cast<float>(std::llround(100 * pixels) / 100.0));
      append_number(line += ',', box.score);
      file.write(line += '\n');
    }
  }
}

}  // namespace

Json answer_record(Content content, const std::string& classifier, const std::string& device,
                   const Json& settings) {
  Json json = start_record(content);
  json.update({{"classifier", classifier},
               {"device", device.empty() ? Json() : Json(device)},
               {"settings", settings}});
  return json;
}

void write_predictions(const Predictions& predictions, const Json& record, const Output& output) {
  output.write_with_notes([&](OutputFile& file) { write_rows(predictions, file); },
                          {{"provenance", record}});
}

void write_detections(std::span<const ImageBoxes> images, const Json& record,
                      const Output& output) {
  output.write_with_notes([&](OutputFile& file) { write_rows(images, file); },
                          {{"provenance", record}});
}

}  // namespace hmax
