// The commands that analyse images or their features.
#include <nlohmann/json.hpp>

#include "balance/balance_files.h"
#include "core/option_names.h"
#include "detection/box_pictures.h"
#include "jobs/jobs.h"
#include "similarity/correlation_chart.h"
#include "similarity/distance_file.h"
#include "sources/open_images.h"
#include "store/refusals.h"

namespace hmax {

CompareReport compare(const CompareRequest& request, Observer& observer,
                      const std::function<void(const CompareReport&)>& show) {
  check(request, observer.warnings());
  std::vector<ComparedModel> models = open_models(request, observer.warnings());
  std::optional<Output> output;
  if (const OutputRequest& wanted = request.output; !wanted.path.empty()) {
    for (const ComparedModel& model : models)
      spare_inputs(wanted.path, model.images->images_called(wanted.path));
    output = Output(wanted, request.top ? Content::neighbours : Content::distances,
                    {request.features,
                     request.against,
                     request.partial,
                     request.references,
                     {request.labels.table}});
  }
  CompareReport report = compare_models(std::move(models), request, observer);
  show(report);
  if (output && request.draws_chart()) {
    output->write(marked_picture(draw_correlations(report)));
  } else if (output) {
    write_distances(report, *output);
  }
  return report;
}

BalanceReport balance(const Model& model, const BalanceRequest& request, Observer& observer,
                      const std::function<void(const BalanceReport&)>& show) {
  const std::vector<std::string> layers = layers_to_balance(model, request);
  const InputRequest& inputs = request.inputs;
  if (request.choose && format_of(request.output.path) != FileFormat::txt) {
    throw UsageError(text(option_name("choose"), " writes a list of images; give ",
                          option_name("output", "FILE.txt")));
  }
  std::optional<Output> output;
  if (!request.output.path.empty()) {
    output = Output(request.output, request.choose ? Content::image_list : Content::picture,
                    {files_read(model, find_stages(model, layers)),
                     inputs.inputs,
                     inputs.lists,
                     {request.labels.table}});
  }
  const std::unique_ptr<JoinedSource> images = open_images(inputs, observer);
  relabel(request.labels, *images, observer.warnings());
  const MeasuredImages measured = measure_images(model, layers, *images, request, observer);
  if (output) output->spare(measured.features.images_called(output->path()));
  BalanceReport report = balance_images(measured, request, observer);
  show(report);
  if (output) {
    list_refusals(*output, report.refused);
    request.choose ? write_chosen(report, *output)
                   : output->write(marked_picture(draw_balance(report)));
  }
  return report;
}

void evaluate(const EvaluateRequest& request, Observer& observer,
              const std::function<void(const EvaluateReport&)>& show) {
  const Notify warn = observer.warnings();
  const auto file = open_features(request.features, request.layer, warn);
  const auto test = request.test.empty()
                        ? nullptr
                        : open_features(request.test, file->layer(request.layer).name, warn);
  std::optional<Output> picture;
  if (const OutputRequest& wanted = request.confusion; !wanted.path.empty()) {
    picture = Output(wanted, Content::picture, {file->images_called(wanted.path)});
    if (test) picture->spare(test->images_called(wanted.path));
  }
  const std::array both{file.get(), test.get()};
  relabel(request.labels, std::span(both).first(test ? 2 : 1), warn);
  const EvaluateReport report = score_features(*file, test.get(), request, observer);
  show(report);
  if (picture) draw_confusion(report, *picture);
}

Classifier train(const TrainRequest& request, Observer& observer) {
  const auto features =
      open_features(request.features, request.settings.layer, observer.warnings());
  const Output output(
      request.output, Content::classifier,
      {features->images_called(request.output.path), {request.features, request.labels.table}});
  relabel(request.labels, std::array{features.get()}, observer.warnings());
  Classifier classifier = fit_classifier(*features, request.settings, observer);
  if (classifier.model) output.spare(classifier.model->files);
  write_classifier(classifier, output);
  return classifier;
}

PredictReport predict(const ClassifierUse& use, Observer& observer) {
  const Output output(use.output, Content::predictions, {use.inputs.inputs, use.inputs.lists});
  const Classifier classifier = read_classifier(use.classifier);
  const auto features = open_if_features(use, classifier.record.layer.field.name, observer);
  const auto images = features ? nullptr : open_images(use.inputs, observer);
  PredictReport report = features ? predict_features(classifier, *features, use, observer)
                                  : Predictor(classifier, use, observer).run(*images, observer);
  require_usable_image(std::ssize(report.predictions.paths), report.refused, &output);
  list_refusals(output, report.refused);
  const Json settings = features ? Json{{"features", features->name}} : reading_of(classifier, use);
  write_predictions(report.predictions,
                    answer_record(Content::predictions, use.classifier, report.device, settings),
                    output);
  return report;
}

DetectReport detect(const DetectRequest& request, Observer& observer) {
  const ClassifierUse& use = request.use;
  const Output output(use.output, Content::detections, {use.inputs.inputs, use.inputs.lists});
  const Classifier classifier = read_classifier(use.classifier);
  const std::unique_ptr<JoinedSource> images = open_images(use.inputs, observer);
  std::optional<BoxPictures> pictures;
  if (!request.draw.empty())
    pictures.emplace(*images, OutputRequest{request.draw, use.output.force});
  Detector detector(classifier, request, observer);
  DetectReport report = detector.run(*images, observer);
  require_usable_image(report.searched(), report.refused, &output);
  list_refusals(output, report.refused);
  write_detections(report.images, provenance_of(classifier, request, report), output);
  if (pictures) {
    pictures->draw(report.images, report.refused, detector.pixel_settings(), use.device.threads,
                   observer);
  }
  return report;
}

}  // namespace hmax
