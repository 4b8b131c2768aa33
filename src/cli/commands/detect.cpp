#include "cli/shared_options.h"

namespace hmax::cli {
namespace {

void parse_scale_range(const std::string& given, DetectionSettings& settings) {
  const std::vector<std::string> ends = split(given, ',');
  if (ends.size() != 2) throw UsageError("expected MIN,MAX, such as 0.8,2, not \"" + given + '"');
  settings.least_scale = parse_option_number(ends[0], kScaleLimits.least, kScaleLimits.most);
  settings.greatest_scale = parse_option_number(ends[1], settings.least_scale, kScaleLimits.most);
}

class Detect : public Command {
 public:
  About about() const override {
    return {"detect", "Find the objects of one class in images, and give a box for each",
            "hmax detect cars.npz streets --class car -o boxes.csv --draw boxes\n"
            "hmax detect cars.npz drive.mp4 --fps 2 --class car --scale-range 0.8,3 -o boxes.csv"};
  }

  void declare(Options& options) override {
    DetectionSettings& settings = request_.settings;
    add_classifier_options(options, request_.use, Content::detections);
    options.string("--class", "NAME", request_.class_name, "The class to find").required();
    options.add({"--scale-range", "MIN,MAX",
                 "The sizes of objects, relative to the training images. Default: 1,1", Arity::one,
                 [&settings](const std::string& given) { parse_scale_range(given, settings); }});
    options.number("--threshold", "X", settings.threshold,
                   "The least score of a box. Training aims at 1 for the class, and -1 for the "
                   "rest. Default: from the scores of the training images",
                   kThresholdLimits);
    options.number("--overlap", "X", settings.overlap,
                   text("Of two boxes that share more than this part of the smaller, only the "
                        "better stays. Default: ",
                        settings.overlap),
                   kOverlapLimits);
    options.string("--draw", "FOLDER", request_.draw,
                   "Draw each image with its boxes, as NAME_boxes.png");
    add_pixel_options(options, request_.use.reading);
    add_device_options(options, request_.use.device);
  }

  Exit run(Console& console) override {
    const DetectReport report = detect(request_, console);
    return console.finish(
        text("wrote ", report.boxes(), report.boxes() == 1 ? " box in " : " boxes in ",
             counted(report.searched(), "image"), " to ", request_.use.output.path),
        report.refused, request_.use.output.path);
  }

 private:
  DetectRequest request_;
};

}  // namespace

std::unique_ptr<Command> detect_command() {
  return std::make_unique<Detect>();
}

}  // namespace hmax::cli
