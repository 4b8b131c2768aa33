#include "recognition/answer_file.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "system/number_text.h"
#include "tables/table.h"

namespace hmax {
namespace {

void commit_with_sidecar(OutputFile& file, const AnswerRecord& record) {
  file.finish();
  const Json json{{"provenance", Json::parse(to_text(record))}};
  write_file(sidecar_of(file.path()), bytes_of(dump_json(json) + '\n'));
  file.commit();
}

}  // namespace

void write_predictions(const Predictions& predictions, const AnswerRecord& record,
                       const std::filesystem::path& path) {
  OutputFile file(path);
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
  commit_with_sidecar(file, record);
}

void write_detections(std::span<const ImageBoxes> images, const AnswerRecord& record,
                      const std::filesystem::path& path) {
  OutputFile file(path);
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
  commit_with_sidecar(file, record);
}

}  // namespace hmax
