// One function for each command. It opens the inputs, makes the Output, and calls on the subjects.
#pragma once

#include "detection/detector.h"
#include "extraction/benchmark.h"
#include "extraction/finished.h"
#include "extraction/journal.h"
#include "learn/dictionary.h"
#include "model_files/filter_choice.h"
#include "recognition/predictor.h"
#include "recognition/scoring.h"
#include "recognition/training.h"
#include "similarity/comparison.h"

namespace hmax {

struct ExtractRequest {
  InputRequest inputs;
  LabelRequest labels;
  std::vector<std::string> layers;  ///< By default the last stage.
  bool matches = false;
  DeviceRequest device;
  OutputRequest output;
  Shard shard;
  /// Is told what would be done, in place of doing it; nothing if the output is up to date.
  Notify dry_run;
};

/// Takes up whatever earlier runs left, and notes what it is about to do. A failure or a
/// cancellation keeps the rows that are finished.
FeaturesWritten extract(const Model& model, const ExtractRequest& request, Observer& observer);

FeaturesWritten merge(const std::vector<std::string>& shard_files, const OutputRequest& request,
                      Observer& observer);

struct LayersRequest {
  std::string image;  ///< A file, or FILE#ITEM.
  StackChoice stack;
  std::vector<std::string> layers;  ///< By default the last stage, or what a sheet usually shows.
  DeviceRequest device;
  OutputRequest output;
};

/// Of the one image of `source`, or if that is null, of the request's. Returns the device, as
/// Engine::device_description gives it.
std::string export_layers(const Model& model, const LayersRequest& request, ImageSource* source,
                          Observer& observer);

BenchReport bench(Model model, const BenchRequest& request, Observer& observer);

template <class Result>
struct Written {
  Result result;
  bool changed = true;  ///< Else the output had it already.
};

/// Features are comparable only under one dictionary, so an output that holds another is refused.
/// Where its settings show that, it comes before the work.
Written<LearnReport> learn(const Model& model, const LearnRequest& request, Observer& observer);

Written<Dictionary> export_filters(Model model, const FiltersRequest& request, Observer& observer);

struct InfoRequest;
struct Facts;
Facts describe(const InfoRequest& request, Observer& observer);

/// `show` gets the figures before any file is written, so that a failed write does not lose them.
CompareReport compare(const CompareRequest& request, Observer& observer,
                      const std::function<void(const CompareReport&)>& show);
struct BalanceRequest;
struct BalanceReport;
BalanceReport balance(const Model& model, const BalanceRequest& request, Observer& observer,
                      const std::function<void(const BalanceReport&)>& show);
void evaluate(const EvaluateRequest& request, Observer& observer,
              const std::function<void(const EvaluateReport&)>& show);

struct TrainRequest {
  std::string features;
  LabelRequest labels;
  TrainSettings settings;
  OutputRequest output;
};

Classifier train(const TrainRequest& request, Observer& observer);
PredictReport predict(const ClassifierUse& use, Observer& observer);
DetectReport detect(const DetectRequest& request, Observer& observer);

}  // namespace hmax
